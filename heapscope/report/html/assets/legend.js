// Under the timeline: what each line holds at one moment.

/** The chart has no layers at a moment that is not on its axis, so these are that moment's own. */
function largestLinesAt(process, moment, bands) {
    const bytesByPlace = new Map();
    process.live("bytes", moment).forEach((bytes, stack) => {
        const place = process.originPlaces[stack];
        bytesByPlace.set(place, (bytesByPlace.get(place) ?? 0) + bytes);
    });
    const lines = [...bytesByPlace]
        .filter(([place, bytes]) => bytes > 0 && place !== process.mergedPlace)
        .sort(([, a], [, b]) => b - a)
        .slice(0, bandColours.length)
        .map(([place, bytes]) => ({place, bytes,
            colour: bands.find(band => band.place === place)?.colour ?? "transparent"}));
    const rest = lines.reduce((left, line) => left - line.bytes, moment.bytes);
    return rest > 0 ? [...lines, {colour: otherColour, bytes: rest}] : lines;
}

class Legend {
    /** `openPlace(place)` leads to a line's details. */
    constructor(process, openPlace) {
        Object.assign(this, {process, openPlace});
        this.readout = el("p.readout");
        this.list = el("ul.legend", {id: "legend"});
        this.elements = [this.readout, this.list];
    }

    /** `moments` are those at which the `bands` have values. */
    draw(moment, {moments, bands, aboveLeast}) {
        const {process} = this;
        const at = moments.indexOf(moment);
        const lines = at < 0 ? largestLinesAt(process, moment, bands)
            : bands.map(band => ({...band, bytes: band.values[at]}));
        fill(this.readout,
            `${process.data.subject}, at ${process.describeMoment(moment)}: `,
            el("strong", {}, formatSize(moment.bytes)),
            process.data.hasThreadStacks &&
                `; thread stacks (dashed) add ${formatSize(moment.threadStacks)}`,
            at < 0 ? ". That is not one of the steps drawn; these lines are its largest."
                : aboveLeast && ". Each layer is what its line holds above its own lowest.");
        fill(this.list, lines.map(({place, colour, bytes}) => el("li", {}, swatch(colour),
            place === undefined ? el("span.place.muted", {}, "all other lines")
                : linkButton(placeLabel(process.describePlace(place)), () => this.openPlace(place)),
            el("span.amount", {}, formatSize(bytes)))));
    }
}
