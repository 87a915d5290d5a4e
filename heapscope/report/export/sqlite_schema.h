// Users' queries depend on these names: add to them, but change none. See docs/exports.md.
#pragma once

namespace heapscope::report::exports {

inline constexpr const char* sqlite_tables = R"sql(
PRAGMA application_id = 0x48535051;
PRAGMA user_version = 1;

CREATE TABLE processes (
    process_id INTEGER PRIMARY KEY,
    pid INTEGER, parent_pid INTEGER, rank INTEGER, host TEXT, run TEXT, origin TEXT, command TEXT,
    start_unix_us INTEGER, time_unit TEXT, measures TEXT,
    complete INTEGER NOT NULL, recorded INTEGER NOT NULL, input TEXT, format TEXT NOT NULL,
    title TEXT, attached INTEGER
);
CREATE TABLE threads (
    process_id INTEGER NOT NULL REFERENCES processes,
    thread INTEGER NOT NULL, system_id INTEGER, name TEXT,
    PRIMARY KEY (process_id, thread)
);
CREATE TABLE warnings (process_id INTEGER NOT NULL REFERENCES processes, code TEXT, message TEXT);
CREATE TABLE snapshots (
    snapshot_id INTEGER PRIMARY KEY, -- rises with time within a process
    process_id INTEGER NOT NULL REFERENCES processes,
    snapshot INTEGER, -- the index for --at
    kind TEXT, name TEXT, step INTEGER, time INTEGER NOT NULL, wall_us INTEGER,
    bytes INTEGER, blocks INTEGER,
    allocated_bytes INTEGER, allocated_blocks INTEGER, temporary_blocks INTEGER,
    extra_bytes INTEGER, stack_bytes INTEGER, inherited_bytes INTEGER, unrecorded_bytes INTEGER,
    resident_bytes INTEGER, mapped_bytes INTEGER, profiler_mapped_bytes INTEGER,
    recording INTEGER, has_stacks INTEGER NOT NULL,
    is_peak INTEGER NOT NULL, is_final INTEGER NOT NULL,
    series TEXT, -- the name, or step_* for step_0, step_1, ...
    mapping_bytes INTEGER, thread_stack_bytes INTEGER, reserved_bytes INTEGER,
    program_resident_bytes INTEGER
);
CREATE TABLE places (
    place_id INTEGER PRIMARY KEY,
    function TEXT, file TEXT, line INTEGER, object TEXT,
    address TEXT -- only where the function is unknown
);
CREATE TABLE stacks (
    stack_id INTEGER PRIMARY KEY,
    place_id INTEGER NOT NULL REFERENCES places, -- the place that is charged
    charged_depth INTEGER NOT NULL,
    cause_depth INTEGER NOT NULL -- the innermost frame of the user's own code
);
CREATE TABLE frames (
    stack_id INTEGER NOT NULL REFERENCES stacks,
    depth INTEGER NOT NULL, -- 0 is innermost
    place_id INTEGER NOT NULL REFERENCES places,
    PRIMARY KEY (stack_id, depth)
) WITHOUT ROWID;
CREATE TABLE sites (
    site_id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES processes,
    stack_id INTEGER NOT NULL REFERENCES stacks,
    thread INTEGER, inherited INTEGER NOT NULL
);
CREATE TABLE site_history (
    site_id INTEGER NOT NULL REFERENCES sites,
    since_snapshot_id INTEGER NOT NULL REFERENCES snapshots, -- holds until the site's next row
    bytes INTEGER NOT NULL, blocks INTEGER,
    allocated_bytes INTEGER, allocated_blocks INTEGER, temporary_blocks INTEGER,
    PRIMARY KEY (site_id, since_snapshot_id)
) WITHOUT ROWID;
CREATE TABLE mapping_sites ( -- mappings and threads' stacks, which are not part of the heap
    site_id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES processes,
    stack_id INTEGER NOT NULL REFERENCES stacks,
    thread INTEGER, inherited INTEGER NOT NULL, kind TEXT NOT NULL, unrecorded INTEGER NOT NULL
);
CREATE TABLE mapping_history (
    site_id INTEGER NOT NULL REFERENCES mapping_sites,
    since_snapshot_id INTEGER NOT NULL REFERENCES snapshots,
    bytes INTEGER, blocks INTEGER, -- NULL for what is unrecorded in an attached process
    allocated_bytes INTEGER, allocated_blocks INTEGER, temporary_blocks INTEGER,
    PRIMARY KEY (site_id, since_snapshot_id)
) WITHOUT ROWID;
CREATE INDEX mapping_sites_by_process ON mapping_sites (process_id);
CREATE INDEX sites_by_process ON sites (process_id);
CREATE INDEX snapshots_by_process ON snapshots (process_id);
)sql";

// CROSS JOIN fixes the order of the loops: snapshots, then their sites, then one look-up each.
inline constexpr const char* sqlite_views = R"sql(
CREATE VIEW site_usage AS
SELECT s.snapshot_id, s.process_id, s.snapshot, s.name, s.step, s.is_peak, s.is_final,
       t.site_id, t.stack_id, t.thread, p.function, p.file, p.line, p.object, p.address,
       h.bytes, h.blocks, h.allocated_bytes, h.allocated_blocks, h.temporary_blocks
FROM snapshots s
CROSS JOIN sites t ON t.process_id = s.process_id AND NOT t.inherited
CROSS JOIN site_history h ON h.site_id = t.site_id AND h.since_snapshot_id = (
    SELECT max(since_snapshot_id) FROM site_history
    WHERE site_id = t.site_id AND since_snapshot_id <= s.snapshot_id)
CROSS JOIN stacks k ON k.stack_id = t.stack_id
CROSS JOIN places p ON p.place_id = k.place_id
WHERE s.has_stacks;

CREATE VIEW mapping_usage AS
SELECT s.snapshot_id, s.process_id, s.snapshot, s.name, s.step, s.is_final, t.kind,
       t.site_id, t.stack_id, t.thread, p.function, p.file, p.line, p.object, p.address,
       h.bytes, h.blocks, h.allocated_bytes, h.allocated_blocks
FROM snapshots s
CROSS JOIN mapping_sites t ON t.process_id = s.process_id AND NOT t.inherited AND NOT t.unrecorded
CROSS JOIN mapping_history h ON h.site_id = t.site_id AND h.since_snapshot_id = (
    SELECT max(since_snapshot_id) FROM mapping_history
    WHERE site_id = t.site_id AND since_snapshot_id <= s.snapshot_id)
CROSS JOIN stacks k ON k.stack_id = t.stack_id
CROSS JOIN places p ON p.place_id = k.place_id;

CREATE VIEW stack_functions AS
SELECT DISTINCT stack_id, function, CASE WHEN function IS NULL THEN object END AS object, address
FROM frames JOIN places USING (place_id)
WHERE depth >= (SELECT charged_depth FROM stacks WHERE stack_id = frames.stack_id);

CREATE VIEW stack_frames AS
SELECT stack_id, depth, function, file, line, object, address
FROM frames JOIN places USING (place_id);

CREATE VIEW peak_functions AS
SELECT function, min(object) AS object, address, sum(bytes) AS bytes, sum(blocks) AS blocks
FROM site_usage WHERE is_peak AND (bytes OR blocks)
GROUP BY function, CASE WHEN function IS NULL THEN object END, address ORDER BY 4 DESC;

CREATE VIEW peak_cumulative AS
SELECT f.function, f.object, f.address, sum(u.bytes) AS bytes, sum(u.blocks) AS blocks
FROM site_usage u JOIN stack_functions f USING (stack_id) WHERE is_peak AND (bytes OR blocks)
GROUP BY f.function, f.object, f.address ORDER BY 4 DESC;

CREATE VIEW peak_lines AS
SELECT function, file, line, object, address, sum(bytes) AS bytes, sum(blocks) AS blocks
FROM site_usage WHERE is_peak AND (bytes OR blocks)
GROUP BY function, file, line, object, address ORDER BY 6 DESC;

CREATE VIEW final_lines AS
SELECT function, file, line, object, address, sum(bytes) AS bytes, sum(blocks) AS blocks
FROM site_usage WHERE is_final AND (bytes OR blocks)
GROUP BY function, file, line, object, address ORDER BY 6 DESC;

CREATE VIEW allocating_lines AS
SELECT function, file, line, object, address, sum(allocated_blocks) AS allocated_blocks,
       sum(allocated_bytes) AS allocated_bytes, sum(temporary_blocks) AS temporary_blocks
FROM site_usage WHERE is_final AND allocated_blocks
GROUP BY function, file, line, object, address ORDER BY 6 DESC;

CREATE VIEW series AS
SELECT process_id, series AS name, count(*) AS steps,
       min(snapshot_id) AS first_snapshot_id, max(snapshot_id) AS last_snapshot_id
FROM snapshots WHERE step IS NOT NULL GROUP BY process_id, series;

CREATE VIEW series_changes AS
SELECT process_id, series AS name, function, file, line, object, address,
       sum(sign * bytes) AS bytes, sum(sign * blocks) AS blocks,
       1.0 * sum(sign * bytes) / (steps - 1) AS bytes_per_step
FROM (SELECT first_snapshot_id AS snapshot_id, -1 AS sign, steps, name AS series
      FROM series WHERE steps > 1
      UNION ALL SELECT last_snapshot_id, 1, steps, name FROM series WHERE steps > 1)
CROSS JOIN site_usage USING (snapshot_id)
GROUP BY process_id, series, function, file, line, object, address
HAVING sum(sign * bytes) OR sum(sign * blocks) ORDER BY 8 DESC;

CREATE VIEW steps AS
SELECT series AS name, step, count(*) AS processes,
       min(bytes) AS min_bytes, avg(bytes) AS mean_bytes, max(bytes) AS max_bytes
FROM snapshots WHERE step IS NOT NULL GROUP BY series, step;

CREATE VIEW process_summary AS
SELECT process_id, pid, rank, command, complete, count(snapshot) AS snapshots,
       max(bytes) AS peak_bytes,
       max(CASE WHEN is_final AND format = 'profile' THEN bytes END) AS final_bytes
FROM processes LEFT JOIN snapshots USING (process_id) GROUP BY process_id;
)sql";

}  // namespace heapscope::report::exports
