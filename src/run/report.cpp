#include "src/run/report.hpp"

#include <nlohmann/json.hpp>

#include "runtime/text.hpp"

namespace halocorr {

using Json = nlohmann::ordered_json;

std::string to_json(const RankReport& report, int rank) {
  const StageTimes& busy = report.work.busy;
  const bool on_gpu = report.placement.device == Device::gpu;
  return Json{{"rank", rank},
              {"host", printable(report.host)},
              {"gpu", on_gpu ? Json(report.placement.gpu_name) : Json()},
              {"gpu_index", on_gpu ? Json(report.placement.gpu) : Json()},
              {"threads", report.plan.threads},
              {"tiles", report.work.tiles},
              {"work_computed", report.work.amount},
              {"bytes_read", report.bytes_read},
              {"bytes_written", report.bytes_written},
              {"peak_memory_bytes", report.peak_memory},
              {"host_buffer_bytes", report.plan.host_bytes},
              {"gpu_buffer_bytes", report.plan.gpu_bytes},
              {"busy_s",
               {{"read", busy.read},
                {"upload", busy.upload},
                {"kernel", busy.kernel},
                {"download", busy.download},
                {"reduce", busy.reduce},
                {"write", busy.write},
                {"wait", busy.wait}}}}
      .dump();
}

void add_totals(RunSummary& summary, const std::vector<std::string>& per_rank) {
  for (const std::string& text : per_rank) {
    const Json rank = Json::parse(text);
    summary.work_computed += rank.at("work_computed").get<Index>();
    summary.bytes_read += rank.at("bytes_read").get<Index>();
    summary.bytes_written += rank.at("bytes_written").get<Index>();
  }
}

std::string report_json(const std::string& command, const RunSummary& summary,
                        const std::vector<std::string>& per_rank) {
  Json report{{"program", "halocorr"},
              {"version", version()},
              {"command", command},
              {"status", summary.outcome == Outcome::stopped ? "stopped" : "complete"},
              {"device", name_of(summary.device)},
              {"ranks", summary.ranks},
              {"threads", summary.threads},
              {"reduction", summary.reduction},
              {"wall_s", summary.wall_seconds},
              {"startup_s", summary.startup_seconds},
              {"work_total", summary.work_total},
              {"work_computed", summary.work_computed},
              {"work_resumed", summary.work_resumed},
              {"bytes_read", summary.bytes_read},
              {"bytes_written", summary.bytes_written}};
  if (summary.unconverged_cells) report["unconverged_cells"] = *summary.unconverged_cells;
  if (summary.planes_reused) report["planes_reused"] = *summary.planes_reused;
  for (const PairFigures& pair : summary.pairs) {
    report["pairs"].push_back(
        {{"reference", printable(pair.reference)},
         {"secondary", printable(pair.secondary)},
         {"valid_fraction", pair.valid_fraction},
         {"mean_coherence", pair.mean_coherence ? Json(*pair.mean_coherence) : Json()}});
  }
  for (const PlaneFigures& plane : summary.planes) {
    report["planes"].push_back({{"name", printable(plane.name)},
                                {"valid_fraction", plane.valid_fraction},
                                {"labelled_fraction", plane.labelled_fraction},
                                {"components", plane.components},
                                {"steps", plane.steps},
                                {"converged", plane.converged}});
  }
  for (const std::string& text : per_rank) report["per_rank"].push_back(Json::parse(text));
  return report.dump(2) + "\n";
}

std::string join_reports(const std::string& command, const std::vector<std::string>& reports,
                         std::size_t steps) {
  Json all = Json::parse(reports.at(0));
  Json each = Json::array({all});
  const auto add = [](Json& to, const Json& from, std::initializer_list<const char*> keys) {
    for (const char* key : keys) to[key] = to.at(key).get<Index>() + from.at(key).get<Index>();
  };
  for (const std::string& text : std::span(reports).subspan(1)) {
    const Json& step = each.emplace_back(Json::parse(text));
    add(all, step, {"work_total", "work_computed", "work_resumed", "bytes_read", "bytes_written"});
    if (step.contains("planes_reused"))
      all["planes_reused"] = all.value("planes_reused", 0) + step["planes_reused"].get<Index>();
    for (const char* key : {"status", "wall_s"}) all[key] = step.at(key);
    for (const Json& rank : step.at("per_rank")) {
      Json& own = all["per_rank"].at(rank.at("rank").get<std::size_t>());
      add(own, rank, {"tiles", "work_computed", "bytes_read", "bytes_written"});
      for (const char* key : {"peak_memory_bytes", "host_buffer_bytes", "gpu_buffer_bytes"})
        own[key] = std::max(own.at(key), rank.at(key));
      for (const auto& [key, seconds] : rank.at("busy_s").items())
        own["busy_s"][key] = own["busy_s"].at(key).get<double>() + seconds.get<double>();
    }
  }
  all["command"] = command;
  if (reports.size() < steps) all["status"] = "stopped";
  all["steps"] = each;
  return all.dump(2) + "\n";
}

}  // namespace halocorr
