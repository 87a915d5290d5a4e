// One process's data: its moments, and what each stack held when.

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
        this.code = new Code(data);
        this.moments = rowsOf(data.moments);
        this.series = data.series.map(series => this.#linkSeries(series));
        this.selectable = this.moments.filter(moment => moment.hasStacks);
        this.peak = this.moments[data.peak];
        this.final = data.has.finalState ? this.moments.at(-1) : undefined;
    }

    /** The peak, or in its stead the highest moment that has stacks. */
    get highest() {
        return this.peak.hasStacks ? this.peak
            : this.selectable.reduce((a, b) => b.bytes > a.bytes ? b : a);
    }

    /** The last and the first step, by preference of the series that the verdict is about. */
    get stepsToCompare() {
        const {series} = this.data.answer;
        const {moments} = this.series.find(({name}) => name === series) ?? this.series[0] ?? {};
        return moments?.length > 1 ? [moments.at(-1), moments[0]] : null;
    }

    #linkSeries({name, isAxis, moments, steps}) {
        const series = {name, isAxis, moments: moments.map(index => this.moments[index])};
        series.moments.forEach((moment, i) => Object.assign(moment, {series, step: steps[i]}));
        return series;
    }

    /** The first moment at which the stacks of a cause together hold the most. */
    fullestMoment(cause) {
        const {causes} = this.code;
        let [held, most, fullest] = [0, 0, this.highest];
        for (const moment of this.moments) {
            this.forEachChange(moment,
                (stack, bytes) => held += causes[stack] === cause ? bytes : 0);
            if (held > most && moment.hasStacks) {
                [most, fullest] = [held, moment];
            }
        }
        return fullest;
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
        const values = new Float64Array(this.code.causes.length);
        const ends = [base ? base.index : -1, moment.index];
        const sign = Math.sign(ends[1] - ends[0]);
        for (const passed of this.moments.slice(Math.min(...ends) + 1, Math.max(...ends) + 1)) {
            this.forEachChange(passed, (stack, bytes, blocks) => {
                values[stack] += sign * (unit === "bytes" ? bytes : blocks);
            });
        }
        return values;
    }

    /** A name that is used once needs no step number, and the only series needs no name. */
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
            moment === this.peak && (this.data.has.exactPeak ? "the peak" : "the highest"),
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
