// Launchers nest: `mpirun` may run inside a step of Slurm, and its ranks then inherit that step's
// variables. So the rank, the size and the id are all taken from one launcher, and those that
// usually run inside others are tried first.
#include "heapscope/recorder/job.h"

#include "heapscope/base/text.h"
#include "heapscope/protocol/environment.h"
#include "heapscope/recorder/host.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::recorder {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// The names of a launcher's variables.
struct Launcher {
    const char* rank;
    const char* size;
    const char* id;
};

constexpr Launcher mpi_launchers[] = {
    // Open MPI 4 hashes its pid into the job id, which therefore repeats in a container. This key
    // is random.
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_MCA_orte_precondition_transports"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_MCA_ess_base_jobid"},
    {"PMI_RANK", "PMI_SIZE", "I_MPI_HYDRA_UUID"},
    {"PMI_RANK", "PMI_SIZE", "PMI_KVSNAME"},
};

constexpr Launcher system_launchers[] = {
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID"},
    {"PALS_RANKID", "PMI_SIZE", "PALS_APID"},
    {"PMIX_RANK", nullptr, "PMIX_NAMESPACE"},
    {"PMI_RANK", "PMI_SIZE", "PMI_JOBID"},
};

/// Empty if it is not set.
std::string_view variable(const char* name) {
    const char* value = name != nullptr ? host::environment_variable(name) : nullptr;
    return value != nullptr ? value : "";
}

std::optional<std::uint64_t> number(const char* name) {
    return parse_count(variable(name));
}

std::optional<Job> job_of(std::span<const Launcher> launchers) {
    for (const Launcher& launcher : launchers) {
        const std::string_view id = variable(launcher.id);
        if (const auto rank = number(launcher.rank); rank && !id.empty()) {
            return Job{*rank, number(launcher.size), TextBuffer::of("mpi-", id)};
        }
    }
    return std::nullopt;
}

/// Returns the nearest ancestor that lacks the variable. That is the process which set it for its
/// child.
std::uint64_t setter_of(std::string_view name) {
    const TextBuffer assignment = TextBuffer::of(name, '=');
    std::uint64_t pid = host::parent_process_id();
    while (pid > 1 && read_proc_file(pid, "environ").view().find(assignment.view()) != none) {
        pid = read_stat_field(pid, StatField::parent);
    }
    return pid;
}

/// For a job whose ranks all descend from one process. The start time tells a reused pid apart.
TextBuffer id_from_process(std::uint64_t pid) {
    return TextBuffer::of("mpi-", host::host_name(), '-', pid, '-',
                          read_stat_field(pid, StatField::start_time));
}

/// `JOB.STEP` for a step that `srun` launched. It is empty outside Slurm, in a batch script, and in
/// the shell of `salloc`, whose step has one of the reserved numbers.
TextBuffer slurm_step() {
    constexpr std::uint64_t last_ordinary_step = 0xfffffff0;
    const std::string_view job = variable("SLURM_JOB_ID");
    const std::optional<std::uint64_t> step = number("SLURM_STEP_ID");
    return !job.empty() && step && *step <= last_ordinary_step ? TextBuffer::of(job, '.', *step)
                                                               : TextBuffer();
}

/// A task of `srun --pty` leads its terminal's session. Only an interactive shell puts a command
/// into another process group.
bool was_typed_at_slurm_shell() {
    const std::uint64_t pid = host::process_id();
    return !variable("SLURM_PTY_PORT").empty() && read_stat_field(pid, StatField::terminal) != 0 &&
           read_stat_field(pid, StatField::process_group) !=
               read_stat_field(pid, StatField::session);
}

/// Slurm gives rank 0 to scripts and shells too, but each command in them is a run of its own.
Job slurm_job(std::uint64_t rank, std::string_view continued_run) {
    const TextBuffer step = slurm_step();
    TextBuffer id = TextBuffer::of("slurm-", step);
    // A daemon has no terminal, so only the id of the run that it continues shows whether it was
    // typed at a shell.
    const bool is_task = !step.empty() && (continued_run.empty() ? !was_typed_at_slurm_shell()
                                                                 : continued_run == id.view());
    return is_task ? Job{rank, number("SLURM_STEP_NUM_TASKS"), std::move(id)} : Job{rank, {}, {}};
}

std::string_view option_value(const TextBuffer& command, std::string_view option) {
    const TextBuffer marker = TextBuffer::of('\0', option, '\0');
    std::string_view rest = without_first(command.view(), command.view().find(marker.view()));
    rest = without_first(rest, marker.view().size());
    return take_until(rest, '\0');
}

/// MPICH puts no job id in the environment, so it is made from the proxy that starts the ranks of
/// each host.
std::optional<Job> mpich_job() {
    const auto rank = number("PMI_RANK") ? number("PMI_RANK") : number("PMI_ID");
    const auto ranks_here = number("MPI_LOCALNRANKS");
    if (!rank || !ranks_here) {
        return std::nullopt;
    }
    const std::uint64_t proxy = setter_of("MPI_LOCALNRANKS");
    const TextBuffer command = read_proc_file(proxy, "cmdline");
    const std::string_view port = option_value(command, "--control-port");
    if (port.empty()) {
        return std::nullopt;
    }
    Job job{*rank, number("PMI_SIZE"), {}};
    const std::string_view launcher = option_value(command, "--launcher");
    if (launcher == "fork") {
        job.id = id_from_process(read_stat_field(proxy, StatField::parent));
    } else if (job.size == ranks_here) {
        job.id = id_from_process(proxy);
    } else if (const TextBuffer step = slurm_step(); launcher == "slurm" && !step.empty()) {
        job.id << "slurm-" << step;
    } else {
        // The last resort, since a fixed port range gives the next job the same port.
        job.id << "mpi-" << port;
    }
    return job;
}

std::optional<Job> innermost_job(std::string_view continued_run) {
    if (std::optional<Job> job = job_of(mpi_launchers)) {
        return job;
    }
    if (std::optional<Job> job = mpich_job()) {
        return job;
    }
    const std::optional<std::uint64_t> slurm_rank = number("SLURM_PROCID");
    if (std::optional<Job> job = job_of(system_launchers)) {
        // Slurm's plug-ins for PMI, PMIx and PALS name the job after the step.
        const TextBuffer step = slurm_step();
        const bool is_slurms = slurm_rank && !step.empty() && job->id.view().ends_with(step.view());
        return is_slurms ? slurm_job(*slurm_rank, continued_run) : std::move(job);
    }
    const std::optional<protocol::MpiRank> mpi = protocol::mpi_rank(host::environment_variable);
    if (!mpi) {
        return std::nullopt;
    }
    if (!variable("SLURM_JOB_ID").empty() &&
        (mpi->variable == "SLURM_PROCID" || (mpi->rank == slurm_rank && !slurm_step().empty()))) {
        return slurm_job(mpi->rank, continued_run);
    }
    // Without an id each host is a run, and the size lets a reader see that ranks are missing.
    std::string_view prefix = mpi->variable;
    prefix = first_chars(prefix, prefix.rfind('_') + 1);
    return Job{mpi->rank, number(TextBuffer::of(prefix, "SIZE").c_str()),
               id_from_process(setter_of(mpi->variable))};
}

}  // namespace

std::optional<Job> find_job(std::string_view continued_run) {
    std::optional<Job> job = innermost_job(continued_run);
    if (job && job->size <= job->rank) {
        job->size.reset();
    }
    // A job with one rank is often a shell or a script, and each command in it should be a run of
    // its own.
    if (job && job->size == 1U) {
        job->id.clear();
    }
    return job;
}

}  // namespace heapscope::recorder
