// Under the timeline: what each cause holds, as in `top --by cause`, at one moment.

/** The chart has no layers at a moment that is not on its axis, so these are that moment's own. */
function largestCausesAt(process, moment, bands) {
    const {least: bytesByCause} = rangesByCause(process, [moment]);
    const lines = [...bytesByCause.entries()]
        .filter(([cause, bytes]) => bytes > 0 && cause !== process.code.mergedCause)
        .sort(([, a], [, b]) => b - a)
        .slice(0, bandColours.length)
        .map(([cause, bytes]) => ({cause, bytes,
            colour: bands.find(band => band.cause === cause)?.colour ?? "transparent"}));
    const rest = lines.reduce((left, line) => left - line.bytes, moment.bytes);
    return rest > 0 ? [...lines, {colour: otherColour, bytes: rest}] : lines;
}

class Legend {
    /** `openCause(cause)` leads to a line's details. */
    constructor(process, openCause) {
        Object.assign(this, {process, openCause});
        this.readout = el("p.readout");
        this.list = el("ul.legend", {id: "legend"});
        this.elements = [this.readout, this.list];
    }

    /** `moments` are those at which the `bands` have values. */
    draw(moment, {moments, bands, aboveLeast}) {
        const {process} = this;
        const at = moments.indexOf(moment);
        const lines = at < 0 ? largestCausesAt(process, moment, bands)
            : bands.map(band => ({...band, bytes: band.values[at]}));
        fill(this.readout,
            `${process.data.subject}, at ${process.describeMoment(moment)}: `,
            el("strong", {}, formatSize(moment.bytes)),
            process.data.hasThreadStacks &&
                `; thread stacks (dashed) add ${formatSize(moment.threadStacks)}`,
            moment.resident !== null && `; resident ${formatSize(moment.resident)}`,
            at < 0 ? ". That is not one of the steps drawn; these lines are its largest."
                : aboveLeast && ". Each layer is what its line holds above its own lowest.");
        const {code} = process;
        const places = toldApart(lines.filter(({cause}) => cause !== undefined)
            .map(({cause}) => code.describePlace(code.placeOfCause(cause))));
        fill(this.list, lines.map(({cause, colour, bytes}, i) => el("li", {}, swatch(colour),
            cause === undefined || cause === code.ignoredCause
                ? el("span.place.muted", {}, places[i]?.name ?? "all other lines")
                : linkButton(placeLabel(places[i]), () => this.openCause(cause)),
            el("span.amount", {}, formatSize(bytes)))));
    }
}
