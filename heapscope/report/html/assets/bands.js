// The timeline's layers: the lines that hold the most, and the rest.

/** Calls `visit(bytesByPlace, changedPlaces)` at each of `moments`. */
function replayByLine(process, moments, visit) {
    const bytesByPlace = new Float64Array(process.data.places.line.length);
    const visited = new Set(moments);
    let changed = [];
    for (const moment of process.moments) {
        process.forEachChange(moment, (stack, bytes) => {
            bytesByPlace[process.originPlaces[stack]] += bytes;
            changed.push(process.originPlaces[stack]);
        });
        if (visited.has(moment)) {
            visit(bytesByPlace, changed);
            changed = [];
        }
    }
}

function rangesByLine(process, moments) {
    let least, most;
    replayByLine(process, moments, (bytes, changed) => {
        least ??= bytes.slice();
        most ??= bytes.slice();
        for (const place of changed) {
            least[place] = Math.min(least[place], bytes[place]);
            most[place] = Math.max(most[place], bytes[place]);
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
 * Bands of `{place, colour, values}` from the bottom up; the last has no place, and is the rest.
 * With `aboveLeast`, each line counts only for what it holds above its own lowest.
 */
function bandsOf(process, moments, aboveLeast) {
    const {least, most} = rangesByLine(process, moments);
    const floor = aboveLeast ? least : least.fill(0);
    const height = place => most[place] - floor[place];
    const bands = [...most.keys()]
        .filter(place => height(place) > 0 && place !== process.mergedPlace)
        .sort((a, b) => height(b) - height(a))
        .slice(0, bandColours.length)
        .map((place, i) => ({place, colour: bandColours[i], values: []}));
    replayByLine(process, moments, bytes =>
        bands.forEach(({place, values}) => values.push(bytes[place] - floor[place])));
    const allFloors = floor.reduce((sum, bytes) => sum + bytes, 0);
    const rest = moments.map((moment, i) =>
        bands.reduce((left, band) => left - band.values[i], moment.bytes - allFloors));
    return rest.some(bytes => bytes > 0) || bands.length === 0
        ? [...bands, {colour: otherColour, values: rest}] : bands;
}
