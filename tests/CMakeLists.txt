find_package(GTest REQUIRED)

halocorr_program(kernel_tests
  SOURCES kernels/coherence_harness.cpp kernels/coherence_property_test.cpp
          kernels/coherence_reference.cpp kernels/coherence_test.cpp
  LIBRARIES halocorr::kernels GTest::gtest_main)
