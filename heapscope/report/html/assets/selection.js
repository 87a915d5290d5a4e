// What the user has chosen, which the timeline, the flame graph and the tables all follow.

const metrics = {
    bytes: {label: "Live bytes", unit: "bytes"},
    blocks: {label: "Live blocks", unit: "blocks"},
    allocatedBytes: {label: "Bytes allocated", unit: "bytes", wholeRun: true},
    allocatedBlocks: {label: "Blocks allocated", unit: "blocks", wholeRun: true},
};

const selectionKeys = ["at", "from", "show", "library"];

/** The keys that show `moment`, or what changed from `base` to it. */
function viewOfMoments(moment, base) {
    return {at: moment.index, from: base === moment ? null : base?.index};
}

class Selection {
    #stacks = null;

    constructor(process, address) {
        Object.assign(this, {process, address});
        this.metricNames = process.data.isMassif ? ["bytes"] : Object.keys(metrics);
        address.follow(selectionKeys, () => this.#read());
    }

    #read() {
        const {process, address} = this;
        const [at, from] = ["at", "from"]
            .map(key => process.moments[address.index(key, process.moments)])
            .map(moment => moment?.hasStacks ? moment : null);
        [this.moment, this.base = null] = at ? [at, from === at ? null : from] : this.#opening();
        this.metricName = this.metricNames.find(name => name === address.text("show")) ?? "bytes";
        this.metric = metrics[this.metricName];
        this.withLibrary = address.flag("library");
        this.#stacks = null;
    }

    #opening() {
        const {data: {answer}, stepsToCompare, highest} = this.process;
        return answer.verdict === "growing" && answer.series !== null && stepsToCompare
            ? stepsToCompare : [highest];
    }

    /** Calls `listener` now, and after each change of the selection or of `otherKeys`. */
    follow(listener, otherKeys = []) {
        this.address.follow([...selectionKeys, ...otherKeys], listener);
    }

    /** Shows a moment, or what changed from `base` to it. */
    show(moment, base = null, gesture = null) {
        this.address.go({...viewOfMoments(moment, base), ...this.metric.wholeRun && {show: null}},
            gesture);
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
