// Ties together the timeline, the flame graph and the functions, and opens a line's details.

/**
 * The keys that show the details of `cause`: at `moment`, compared with `base`, if it has
 * anything there, and else where it holds the most. Whatever could hide it is cleared.
 */
function viewOfCause(process, cause, moment, base) {
    const {code} = process;
    // One line can be in several functions, such as a lambda and its parent.
    const largestStack = (...moments) => process.live("bytes", ...moments).reduce(
        (best, bytes, stack) => code.causes[stack] === cause && Math.abs(bytes) > best.size
            ? {stack, size: Math.abs(bytes)} : best, {size: 0}).stack;
    const moments = largestStack(moment, base) === undefined ? [process.fullestMoment(cause)]
        : [moment, base];
    const place = code.causePlaceIn(largestStack(...moments) ?? code.causes.indexOf(cause));
    return {...viewOfMoments(...moments), ...viewOfFunction(code.functionOf(place), cause),
            show: null, zoom: null, search: null, filter: null};
}

/** Shows a cause of the answer: what it gained if it grows, else what it held at the peak. */
function viewOfSite(process, site) {
    const cause = process.code.findCause(site.place);
    const growth = process.stepsToCompare ?? [process.highest, process.selectable[0]];
    return cause === undefined ? {}
        : viewOfCause(process, cause, ...site.trend ? growth : [process.highest]);
}

function canExplore(entry, process) {
    return entry.peak !== null && process?.selectable.length > 0;
}

class Explorer {
    constructor(process, run, address) {
        const selection = new Selection(process, address);
        Object.assign(this, {process, address});
        this.functions = new FunctionsPanel(selection, run.sources);
        this.timeline = new Timeline(selection, run.byTime,
            cause => this.#open(viewOfCause(process, cause, selection.moment, selection.base)));
        this.flame = new FlameGraph(selection, number => this.#open(viewOfFunction(number)));
        this.elements = [this.timeline.element, this.flame.element, this.functions.element];
    }

    /** Once the elements are in the document. */
    start() {
        this.timeline.start();
        this.flame.start();
        this.functions.start();
    }

    openSite(site) {
        this.#open(viewOfSite(this.process, site));
    }

    #open(view) {
        this.address.go(view);
        this.functions.revealChosen();
    }
}
