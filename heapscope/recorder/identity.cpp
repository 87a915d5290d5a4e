#include "heapscope/recorder/identity.h"

#include "heapscope/base/units.h"
#include "heapscope/recorder/host.h"
#include "heapscope/recorder/job.h"

namespace heapscope::recorder {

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
    const std::optional<Job> job = find_job(options.continued_run);
    if (job) {
        rank = job->rank;
        job_size = job->size;
    }
    if (origin == Origin::exec) {
        run << options.continued_run;
    } else if (!options.attached_run.empty()) {
        run << options.attached_run;
    } else if (job && !job->id.empty()) {
        run << job->id;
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
