// Formats numbers as the text reports do.

/** Like `toFixed`, but an exact tie goes to the even digit, as it does in C++. */
function fixed(value, decimals) {
    const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
    const text = value.toFixed(decimals);
    return isTie ? text.replace(/[13579]$/, digit => digit - 1) : text;
}

function threeDigits(value) {
    const size = Math.abs(value);
    return fixed(value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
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
    return whole ? `${fixed(100 * part / whole, 1)}%` : "-";
}

function formatDuration(microseconds) {
    const seconds = microseconds / 1e6;
    if (seconds < 1) {
        return `${Math.trunc(microseconds / 1000)} ms`;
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

function seriesLabel(name) {
    return name ? `“${clip(name, 48)}”` : "the unnamed series";
}

function hashOf(text) {
    let hash = 7;
    for (let i = 0; i < text.length; ++i) {
        hash = (hash * 31 + text.charCodeAt(i)) % 2147483647;
    }
    return hash;
}
