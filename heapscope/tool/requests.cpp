#include "heapscope/tool/requests.h"

#include <valgrind/heapscope.h>

#include "heapscope/tool/allocator.h"
#include "heapscope/tool/client_memory.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/custom_blocks.h"
#include "heapscope/tool/inspection.h"
#include "heapscope/tool/monitor.h"
#include "heapscope/tool/new_failure.h"
#include "heapscope/tool/owners.h"
#include "heapscope/tool/pools.h"
#include "heapscope/tool/session.h"
#include "heapscope/tool/symbols.h"

namespace heapscope::tool {
namespace {

bool handle_allocator_request(ThreadId thread, const UWord* request, UWord& result) {
    switch (request[0]) {
        case VG_USERREQ__MALLOCLIKE_BLOCK:
            custom_block_allocated(thread, request[1], request[2]);
            return true;
        case VG_USERREQ__RESIZEINPLACE_BLOCK:
            custom_block_resized(thread, request[1], request[3]);
            return true;
        case VG_USERREQ__FREELIKE_BLOCK:
            custom_block_freed(thread, request[1]);
            return true;
        case VG_USERREQ__CREATE_MEMPOOL:
            create_pool(request[1], request[4]);
            return true;
        case VG_USERREQ__DESTROY_MEMPOOL:
            destroy_pool(thread, request[1]);
            return true;
        case VG_USERREQ__MOVE_MEMPOOL:
            move_pool(request[1], request[2]);
            return true;
        case VG_USERREQ__MEMPOOL_EXISTS:
            result = pool_exists(request[1]) ? 1 : 0;
            return true;
        case VG_USERREQ__MEMPOOL_ALLOC:
            pool_block_allocated(thread, request[1], request[2], request[3]);
            return true;
        case VG_USERREQ__MEMPOOL_FREE:
            pool_block_freed(thread, request[1], request[2]);
            return true;
        case VG_USERREQ__MEMPOOL_CHANGE:
            pool_block_changed(thread, request[1], request[2], request[3], request[4]);
            return true;
        case VG_USERREQ__MEMPOOL_TRIM:
            trim_pool(thread, request[1], request[2], request[3]);
            return true;
        default:
            return false;
    }
}

bool handle(ThreadId thread, const UWord* request, UWord& result) {
    switch (request[0]) {
        case VG_USERREQ__HEAPSCOPE_START_RECORDING:
        case VG_USERREQ__HEAPSCOPE_STOP_RECORDING:
            result =
                the_recorder->set_recording(request[0] == VG_USERREQ__HEAPSCOPE_START_RECORDING)
                    ? 1
                    : 0;
            return true;
        case VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT:
            the_recorder->request_snapshot(
                read_client_text(request[1], recorder::max_snapshot_name_bytes).view());
            return true;
        case VG_USERREQ__HEAPSCOPE_RECORDED_BYTES:
            result = static_cast<UWord>(the_recorder->accounts().own().bytes);
            return true;
        case VG_USERREQ__HEAPSCOPE_INSPECT:
            the_recorder->request_inspection(format::InspectionReason::request);
            return true;
        case new_failure_code_request:
            set_new_failure_code(request[1]);
            return true;
        case block_request:
            result = serve_block_request(thread, request[1]);
            return true;
        case heap_usage_request:
            *reinterpret_cast<HeapUsage*>(request[1]) = the_heap->usage();
            return true;
        case is_block_request:
            result = the_heap->find(request[1]) ? 1 : 0;
            return true;
        case destroy_owner_request:
            end_owner(thread, request[1], free_block);
            return true;
        case dissolve_owner_request:
            end_owner(thread, request[1], nullptr);
            return true;
        case default_owner_request:
            note_default_owner(request[1]);
            return true;
        case function_request:
            result = find_function(request[1], reinterpret_cast<const char*>(request[2]));
            return true;
        case VG_USERREQ__GDB_MONITOR_COMMAND:
            result = run_monitor_command(reinterpret_cast<const char*>(request[1])) ? 1 : 0;
            return result != 0;
        default:
            // With pages as the blocks, an allocator's blocks would be counted twice.
            return (!the_options->pages_as_heap &&
                    handle_allocator_request(thread, request, result)) ||
                   is_request_for_memcheck_from_preload(request[0]);
    }
}

}  // namespace

Bool handle_client_request(ThreadId thread, UWord* request, UWord* result) {
    *result = 0;
    const bool is_known = handle(thread, request, *result);
    inspect_if_due(thread);
    return is_known ? True : False;
}

}  // namespace heapscope::tool
