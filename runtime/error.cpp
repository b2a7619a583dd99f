#include "runtime/error.hpp"

#include <new>
#include <system_error>

namespace halocorr {

Error as_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ExitStatus::failure, "out of memory. Lower --memory, or run fewer ranks on a node."};
  } catch (const std::exception& error) {
    return {ExitStatus::failure, error.what()};
  }
}

std::string system_message(int code) { return std::generic_category().message(code); }

}  // namespace halocorr
