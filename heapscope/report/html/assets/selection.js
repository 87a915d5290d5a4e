// What the user has chosen, which the timeline, the flame graph and the tables all follow.

const metrics = {
    bytes: {label: "Live bytes", unit: "bytes"},
    blocks: {label: "Live blocks", unit: "blocks"},
    allocatedBytes: {label: "Bytes allocated", unit: "bytes", wholeRun: true},
    allocatedBlocks: {label: "Blocks allocated", unit: "blocks", wholeRun: true},
};

const selectionKeys = ["at", "from", "show", "runtime"];

/** The keys that show `moment`, or what changed from `base` to it. */
function viewOfMoments(moment, base) {
    return {at: moment.index, from: base === moment ? null : base?.index};
}

class Selection {
    constructor(process, address) {
        Object.assign(this, {process, address, code: process.code});
        this.metricNames = process.data.has.blockCounts ? Object.keys(metrics) : ["bytes"];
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
        this.#findStacks();
    }

    /**
     * Sets `stacks` to those that have any of the metric, as `{value, blocks, cause, places}`. As
     * in `top`, blocks of no bytes count, and what --ignore left out is only in the `total`.
     */
    #findStacks() {
        const {process, code, metric} = this;
        const live = unit => process.live(unit, this.moment, this.base);
        const values = metric.wholeRun ? process.data.allocated[metric.unit] : live(metric.unit);
        const blocks = metric === metrics.bytes && process.data.has.blockCounts ? live("blocks")
            : values;
        const withRuntimes = this.address.flag("runtime");
        Object.assign(this, {stacks: [], total: 0, ignored: 0});
        code.causes.forEach((cause, stack) => {
            const value = values[stack];
            this.total += value;
            if (cause === code.ignoredCause) {
                this.ignored += value;
            } else if (value !== 0 || blocks[stack] !== 0) {
                this.stacks.push({value, blocks: blocks[stack], cause,
                                  places: code.placesOf(stack, withRuntimes)});
            }
        });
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

    /** What is shown, with its total. */
    caption() {
        return [`${this.describe()}: `, el("strong", {}, this.figure(this.total)),
                this.ignored !== 0 && [", of which ", this.figure(this.ignored), " is ignored"]];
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
