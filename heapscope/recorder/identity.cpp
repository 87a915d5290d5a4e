#include "heapscope/recorder/identity.h"

#include <array>

#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"
#include "heapscope/protocol/environment.h"
#include "heapscope/recorder/host.h"

namespace heapscope::recorder {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// What follows `marker` in `text`, up to `end`.
std::string_view field_after(std::string_view text, std::string_view marker, char end) {
    const std::size_t at = text.find(marker);
    text = without_first(text, at == none ? none : at + marker.size());
    return take_until(text, end);
}

/// MPICH's launcher puts no job id in the environment. The nearest ancestor without a rank is its
/// proxy, and all proxies of a job are given the same control port.
TextBuffer job_of_launcher(const Identity& identity, std::string_view rank_variable) {
    const TextBuffer assignment = TextBuffer::of(rank_variable, '=');
    std::uint64_t pid = identity.parent_pid;
    while (pid > 1 && read_proc_file(pid, "environ").view().find(assignment.view()) != none) {
        const TextBuffer status = read_proc_file(pid, "status");
        pid = parse_count(field_after(status.view(), "\nPPid:\t", '\n')).value_or(0);
    }
    const TextBuffer command = read_proc_file(pid, "cmdline");
    const std::string_view port =
        field_after(command.view(), TextBuffer::of("--control-port", '\0').view(), '\0');
    return port.empty() ? TextBuffer::of("mpi-", identity.host, '-', pid)
                        : TextBuffer::of("mpi-", port);
}

TextBuffer job_id(const Identity& identity, std::string_view rank_variable) {
    for (const char* name :
         {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_KVSNAME", "PMI_JOBID"}) {
        if (const char* value = host::environment_variable(name)) {
            return TextBuffer::of("mpi-", value);
        }
    }
    const char* job = host::environment_variable("SLURM_JOB_ID");
    const char* step = host::environment_variable("SLURM_STEP_ID");
    if (job != nullptr && (step != nullptr || rank_variable == "SLURM_PROCID")) {
        return TextBuffer::of("slurm-", job, '.', step != nullptr ? step : "batch");
    }
    return job_of_launcher(identity, rank_variable);
}

/// Slurm gives a batch script rank 0 too, but each command in it is a run of its own.
bool is_batch_script(std::string_view rank_variable) {
    const char* kind = host::environment_variable("ENVIRONMENT");
    return rank_variable == "SLURM_PROCID" && kind != nullptr &&
           std::string_view(kind) == "BATCH" &&
           host::environment_variable("SLURM_STEP_ID") == nullptr;
}

}  // namespace

TextBuffer read_proc_file(std::uint64_t pid, std::string_view name) {
    TextBuffer text;
    const int file =
        host::open_file(TextBuffer::of("/proc/", pid, '/', name).c_str(), host::OpenMode::read);
    if (file < 0) {
        return text;
    }
    std::array<std::uint8_t, 4096> chunk{};
    for (std::int64_t length = 0;
         (length = host::read_file(file, chunk, text.view().size())) > 0;) {
        text << std::string_view(reinterpret_cast<const char*>(chunk.data()),
                                 static_cast<std::size_t>(length));
    }
    host::close_file(file);
    return text;
}

bool is_selected(const protocol::Options& options, const Program& program) {
    const std::string_view path = program.arguments[0];
    return options.only_process.empty() ||
           std::ranges::any_of(options.only_process, [&](std::string_view pattern) {
               return glob_matches(pattern, base_name(path)) || glob_matches(pattern, path);
           });
}

Identity::Identity(const protocol::Options& options, const Program& program)
    : origin(options.continued_run.empty() ? Origin::root : Origin::exec),
      pid(host::process_id()),
      first_pid(parse_count(options.first_pid).value_or(pid)),
      parent_pid(host::parent_process_id()),
      start_unix_us(host::unix_time_us()),
      host(host::host_name()),
      base_folder(options.base_folder.empty() ? program.working_folder : options.base_folder) {
    // A descendant may get the same pid, later or in another namespace.
    is_child_of_run = !options.announce_to.empty() && pid == first_pid &&
                      read_proc_file(parent_pid, "comm").view() == "heapscope\n";
    const std::optional<protocol::MpiRank> mpi = protocol::mpi_rank(host::environment_variable);
    if (mpi) {
        rank = mpi->rank;
    }
    if (origin == Origin::exec) {
        run << options.continued_run;
    } else if (mpi && !is_batch_script(mpi->variable)) {
        run = job_id(*this, mpi->variable);
    } else {
        run << host << '-' << pid << '-' << start_unix_us;
    }
}

std::array<TextBuffer, 3> Identity::handed_on_options() const {
    return {TextBuffer::of("--continued-run=", run), TextBuffer::of("--first-pid=", first_pid),
            TextBuffer::of("--base-folder=", base_folder.empty() ? "." : base_folder)};
}

void Identity::become_forked_child() {
    origin = Origin::fork;
    is_child_of_run = false;
    parent_pid = pid;
    pid = host::process_id();
    start_unix_us = host::unix_time_us();
}

}  // namespace heapscope::recorder
