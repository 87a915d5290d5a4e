// The timeline's layers: the causes that hold the most, and the rest.

/** Calls `visit(bytesByCause, changedCauses)` at each of `moments`. */
function replayByCause(process, moments, visit) {
    const {causes, places} = process.code;
    const bytesByCause = new Float64Array(places.lineId.length);
    const visited = new Set(moments);
    let changed = [];
    for (const moment of process.moments) {
        process.forEachChange(moment, (stack, bytes) => {
            bytesByCause[causes[stack]] += bytes;
            changed.push(causes[stack]);
        });
        if (visited.has(moment)) {
            visit(bytesByCause, changed);
            changed = [];
        }
    }
}

function rangesByCause(process, moments) {
    let least, most;
    replayByCause(process, moments, (bytes, changed) => {
        least ??= bytes.slice();
        most ??= bytes.slice();
        for (const cause of changed) {
            least[cause] = Math.min(least[cause], bytes[cause]);
            most[cause] = Math.max(most[cause], bytes[cause]);
        }
    });
    return {least, most};
}

/**
 * A band's values at `all` moments, given those at the ones with stacks. In between, its share of
 * the heap is taken to change evenly, so that the bands always add up to the true total.
 */
function spreadOver(all, known, values) {
    // An empty heap has no shares, and borrows those of the fullest.
    const fullest = known.reduce((best, {bytes}, i) => bytes > known[best].bytes ? i : best, 0);
    const share = i => known[i].bytes > 0 ? values[i] / known[i].bytes
        : values[fullest] / (known[fullest].bytes || 1);
    let next = 0;
    return all.map(moment => {
        next += next + 1 < known.length && known[next].index < moment.index ? 1 : 0;
        const before = Math.max(next - 1, 0);
        const span = known[next].time - known[before].time;
        const way = moment.index >= known[next].index || span <= 0 ? 1
            : (moment.time - known[before].time) / span;
        return moment.bytes * (share(before) + way * (share(next) - share(before)));
    });
}

/**
 * Bands of `{cause, colour, values}` from the bottom up; the last has no cause, and is the rest.
 * With `aboveLeast`, each cause counts only for what it holds above its own lowest.
 */
function bandsOf(process, moments, aboveLeast) {
    const {least, most} = rangesByCause(process, moments);
    const floor = aboveLeast ? least : least.fill(0);
    const height = cause => most[cause] - floor[cause];
    const bands = [...most.keys()]
        .filter(cause => height(cause) > 0 && cause !== process.code.mergedCause)
        .sort((a, b) => height(b) - height(a))
        .slice(0, bandColours.length)
        .map((cause, i) => ({cause, colour: bandColours[i], values: []}));
    replayByCause(process, moments, bytes =>
        bands.forEach(({cause, values}) => values.push(bytes[cause] - floor[cause])));
    const allFloors = floor.reduce((sum, bytes) => sum + bytes, 0);
    const rest = moments.map((moment, i) =>
        bands.reduce((left, band) => left - band.values[i], moment.bytes - allFloors));
    return rest.some(bytes => bytes > 0) || bands.length === 0
        ? [...bands, {colour: otherColour, values: rest}] : bands;
}
