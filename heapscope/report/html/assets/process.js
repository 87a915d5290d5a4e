// One process's data: its moments, its stacks, and what each stack held when.

function dataElement(name) {
    return document.getElementById(`data-${name}`);
}

/** The content of a data element, or null if the page has none of that name. */
async function unpack(name) {
    const element = dataElement(name);
    if (!element) {
        return null;
    }
    const text = atob(element.textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; ++i) {
        bytes[i] = text.charCodeAt(i);
    }
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")))
        .json();
}

/** `{a: [1, 2], b: [3, 4]}` gives `[{index: 0, a: 1, b: 3}, {index: 1, a: 2, b: 4}]`. */
function rowsOf(columns) {
    const names = Object.keys(columns);
    return columns[names[0]].map((_, index) => {
        const row = {index};
        names.forEach(name => row[name] = columns[name][index]);
        return row;
    });
}

class Process {
    constructor(data) {
        this.data = data;
        // A function stands for many lines and addresses, and came with those of its first.
        this.functions = data.functions.map(fn => ({...fn, line: 0, address: null}));
        this.stackCount = data.stacks.node.length;
        this.moments = rowsOf(data.moments);
        this.series = data.series.map(series => this.#linkSeries(series));
        this.selectable = this.moments.filter(moment => moment.hasStacks);
        this.peak = this.moments[data.peak];
        this.final = data.isMassif ? undefined : this.moments.at(-1);
        this.originPlaces = data.stacks.node.map(
            (_, stack) => data.nodes.place[this.#firstNode(stack, false)]);
    }

    #linkSeries({name, isAxis, moments, steps}) {
        const series = {name, isAxis, moments: moments.map(index => this.moments[index])};
        series.moments.forEach((moment, i) => Object.assign(moment, {series, step: steps[i]}));
        return series;
    }

    #firstNode(stack, withLibrary) {
        let node = this.data.stacks.node[stack];
        for (let skip = withLibrary ? 0 : this.data.stacks.origin[stack]; skip > 0; --skip) {
            node -= this.data.nodes.distanceToCaller[node];
        }
        return node;
    }

    /** A stack's places, innermost first, from the line that it is charged to or `withLibrary`. */
    placesOf(stack, withLibrary) {
        const {distanceToCaller, place} = this.data.nodes;
        const places = [];
        for (let node = this.#firstNode(stack, withLibrary); node >= 0;
             node -= distanceToCaller[node]) {
            places.push(place[node]);
        }
        return places;
    }

    functionOf(place) {
        return this.data.places.function[place];
    }

    describePlace(place) {
        const {file, line} = this.data.places;
        return {...this.functions[this.functionOf(place)],
                file: this.data.files[file[place]], line: line[place]};
    }

    /** Calls `visit(stack, bytes, blocks)` for what differs from the moment before. */
    forEachChange(moment, visit) {
        const changes = this.data.changes[moment.index];
        for (let i = 0, stack = 0; i < changes.length; i += 3) {
            stack += changes[i];
            visit(stack, changes[i + 1], changes[i + 2]);
        }
    }

    /** By stack, the `"bytes"` or `"blocks"` live at `moment`, less those at `base` if given. */
    live(unit, moment, base) {
        const values = new Float64Array(this.stackCount);
        const ends = [base ? base.index : -1, moment.index];
        const sign = Math.sign(ends[1] - ends[0]);
        for (const passed of this.moments.slice(Math.min(...ends) + 1, Math.max(...ends) + 1)) {
            this.forEachChange(passed, (stack, bytes, blocks) => {
                values[stack] += sign * (unit === "bytes" ? bytes : blocks);
            });
        }
        return values;
    }

    /** A name that is used once is no series to speak of, and the only series needs no name. */
    #describeStep({series, step}) {
        if (series.name && series.moments.length === 1 && step === 0) {
            return seriesLabel(series.name);
        }
        const needsName = series.name && this.series.length > 1;
        return `step ${formatCount(step)}${needsName ? ` of ${seriesLabel(series.name)}` : ""}`;
    }

    /** `step 3 of “solve” (snapshot 12)`, `the peak` */
    describeMoment(moment) {
        const names = [
            moment === this.peak && (this.data.isMassif ? "the highest" : "the peak"),
            moment === this.final && "the end",
            moment.series && this.#describeStep(moment),
            moment.snapshot !== null && `snapshot ${moment.snapshot}`,
        ].filter(Boolean);
        if (names.length === 0) {
            return `${formatDuration(moment.wall)} into the run`;
        }
        return names.length === 1 ? names[0] : `${names[0]} (${names.slice(1).join(", ")})`;
    }
}
