// Numbers and names in words, as the text reports have them.

function threeDigits(value) {
    const size = Math.abs(value);
    return value.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

function scaled(value, base, units) {
    let unit = 0;
    for (value /= base; Math.abs(value) >= base - 0.5 && unit + 1 < units.length; value /= base) {
        ++unit;
    }
    return `${threeDigits(value)} ${units[unit]}`;
}

const countFormat = new Intl.NumberFormat("en-US");

function formatCount(count) {
    return countFormat.format(count);
}

function plural(count, noun, nouns = `${noun}s`) {
    return `${formatCount(count)} ${Math.abs(count) === 1 ? noun : nouns}`;
}

function formatSize(bytes) {
    return Math.abs(bytes) < 1024
        ? `${bytes} B` : scaled(bytes, 1024, ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
}

function formatPercent(part, whole) {
    return whole ? `${(100 * part / whole).toFixed(1)}%` : "-";
}

function formatDuration(microseconds) {
    const seconds = microseconds / 1e6;
    if (seconds < 1) {
        return `${Number((microseconds / 1000).toPrecision(3))} ms`;
    }
    const [length, unit] = seconds < 120 ? [1, "s"] : seconds < 7200 ? [60, "min"] : [3600, "h"];
    return `${threeDigits(seconds / length)} ${unit}`;
}

function formatTime(time, unit) {
    if (unit === "i") {
        return time < 1000 ? `${time}` : scaled(time, 1000, ["k", "M", "G", "T", "P", "E"]);
    }
    return unit === "B" ? formatSize(time) : formatDuration(time * 1000);
}

/** `2.50 MiB` as `2.5 MiB`, for the round numbers on an axis. */
function withoutZeros(text) {
    return text.replace(/\d+\.\d+/, Number);
}

function capitalized(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

function clip(text, length) {
    return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/** `mesh.cpp:42`, else the library without its version, else the address of a nameless call. */
function whereabouts(place) {
    if (place.file) {
        return baseName(place.file) + (place.line ? `:${place.line}` : "");
    }
    return place.full ? place.library.replace(/\.so\..*/, ".so") : place.address ?? "";
}

function placeLabel(place) {
    return el("span.place", {title: place.full || place.name},
        el("span.name", {}, place.name), " ", el("span.where", {}, whereabouts(place)));
}

function seriesLabel(name) {
    return name ? `“${clip(name, 48)}”` : "the unnamed series";
}

/** A test for functions: does the name, file or library contain `query`, in any case? */
function matcher(query) {
    const wanted = query.trim().toLowerCase();
    return fn => [fn.name, fn.full, baseName(fn.file), fn.library]
        .some(text => text.toLowerCase().includes(wanted));
}
