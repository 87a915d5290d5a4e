// What the user has chosen, which the timeline, the flame graph and the tables all follow.

const metrics = {
    bytes: {label: "Live bytes", unit: "bytes"},
    blocks: {label: "Live blocks", unit: "blocks"},
    allocatedBytes: {label: "Bytes allocated", unit: "bytes", wholeRun: true},
    allocatedBlocks: {label: "Blocks allocated", unit: "blocks", wholeRun: true},
};

class Selection {
    base = null;
    metric = metrics.bytes;
    withLibrary = false;
    #listeners = [];
    #stacks = null;

    constructor(process) {
        this.process = process;
        this.moment = this.highest = process.peak.hasStacks ? process.peak
            : process.selectable.reduce((a, b) => b.bytes > a.bytes ? b : a);
    }

    /** Calls `listener` now and after each change. */
    follow(listener) {
        this.#listeners.push(listener);
        listener();
    }

    set(changes) {
        Object.assign(this, changes);
        this.#stacks = null;
        this.#listeners.forEach(listener => listener());
    }

    /** Shows a moment, or what changed from `base` to it. */
    show(moment, base = null) {
        this.set({moment, base: base === moment ? null : base,
                  metric: this.metric.wholeRun ? metrics.bytes : this.metric});
    }

    get isDifference() {
        return this.base !== null && !this.metric.wholeRun;
    }

    /** The stacks that have any of the metric, as `{value, places}`, innermost place first. */
    get stacks() {
        if (!this.#stacks) {
            const {process, metric} = this;
            const values = metric.wholeRun ? process.data.allocated[metric.unit]
                : process.live(metric.unit, this.moment, this.base);
            this.#stacks = [];
            values.forEach((value, stack) => value !== 0 &&
                this.#stacks.push({value, places: process.placesOf(stack, this.withLibrary)}));
        }
        return this.#stacks;
    }

    get total() {
        return this.stacks.reduce((sum, stack) => sum + stack.value, 0);
    }

    format(value) {
        const sign = this.isDifference && value > 0 ? "+" : "";
        return sign + (this.metric.unit === "bytes" ? formatSize(value) : formatCount(value));
    }

    /** A figure with its exact value at hand, coloured by its sign if it is a change. */
    figure(value) {
        const tone = value === 0 ? ".zero" : !this.isDifference ? "" : value > 0 ? ".up" : ".down";
        return el(`span.figure${tone}`, {title: `${formatCount(value)} ${this.metric.unit}`},
            this.format(value));
    }

    describe() {
        if (this.metric.wholeRun) {
            return `${this.metric.label} in the whole run`;
        }
        const moment = this.process.describeMoment(this.moment);
        return this.base
            ? `Change in ${this.metric.label.toLowerCase()} from ` +
                `${this.process.describeMoment(this.base)} to ${moment}`
            : `${this.metric.label} at ${moment}`;
    }
}
