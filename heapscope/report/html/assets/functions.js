// The table of functions, beside the details of one of them.

/**
 * `{number, place, self, total, blocks}` for each function in the selection, by falling total. As
 * in `top`, the place is the function's in the largest stack that it allocates, or else is in.
 */
function functionRows({code, stacks}) {
    const rows = new Map();
    for (const stack of stacks) {
        stack.places.forEach((place, level) => {
            const number = code.functionOf(place);
            if (!rows.has(number)) {
                rows.set(number, {number, self: 0, total: 0, blocks: 0, size: -1, isSelf: false});
            }
            const row = rows.get(number);
            if (row.lastStack !== stack) {
                const [isSelf, size] = [level === 0, Math.abs(stack.value)];
                if ((isSelf - row.isSelf || size - row.size) > 0) {
                    Object.assign(row, {place, isSelf, size});
                }
                row.self += isSelf ? stack.value : 0;
                row.blocks += isSelf ? stack.blocks : 0;
                row.total += stack.value;
                row.lastStack = stack;
            }
        });
    }
    const sorted = [...rows.values()].sort(
        (a, b) => Math.abs(b.total) - Math.abs(a.total) || Math.abs(b.self) - Math.abs(a.self));
    const places = toldApart(sorted.map(({place}) => code.describeFunctionAt(place)));
    return sorted.map((row, i) => ({...row, place: places[i]}));
}

/** The keys that show a function's details, with the `line` of that number marked. */
function viewOfFunction(number, line = null) {
    return {function: number, line};
}

class FunctionsPanel {
    constructor(selection, sources) {
        const {address, code} = selection;
        Object.assign(this, {selection, sources, address, code});
        this.table = new SortableTable("function-table", this.#columns(),
            {address, orderKey: "sort", usualOrder: "-Self", pageSize: 15});
        this.caption = el("p.caption");
        this.detail = el("div.detail", {id: "function-detail", tabindex: -1});
        this.element = section("functions", "Functions",
            searchBox(address, "filter", "Filter", viewOfFunction(null)),
            this.caption, el("div.split", {}, this.table.element, this.detail));
    }

    /** Once the element is in the document. */
    start() {
        const {selection} = this;
        selection.follow(() => {
            this.rows = functionRows(selection);
            this.element.classList.toggle("difference", selection.isDifference);
            fill(this.caption, selection.caption());
        });
        selection.follow(() => this.#filter(), ["filter"]);
        selection.follow(() => this.#drawDetail(), ["filter", "function", "line"]);
    }

    /** Takes the user to the details, if a function is chosen, and says whether one is. */
    revealChosen() {
        const isChosen = this.address.text("function") !== "";
        if (isChosen) {
            giveFocus(this.detail);
            this.#scrollToDetail();
        }
        return isChosen;
    }

    #scrollToDetail() {
        this.detail.scrollIntoView({block: "nearest"});
        this.detail.querySelector(".line.chosen")?.closest(".listing")
            .scrollIntoView({block: "nearest"});
    }

    /** The focus stays in the table, so that the user can go on down its rows. */
    #choose(number) {
        this.address.go(viewOfFunction(number));
        this.#scrollToDetail();
    }

    #columns() {
        const amount = (title, name) => [
            {title, kind: "number", key: row => Math.abs(row[name]),
             cell: row => this.selection.figure(row[name])},
            {title: "%", kind: "number percent optional",
             cell: row => formatPercent(row[name], this.selection.total)},
        ];
        return [
            {title: "Function", kind: "wide",
             key: ({place}) => placeText(place).toLowerCase(),
             cell: ({number, place}) =>
                linkButton(placeLabel(place), () => this.#choose(number),
                    {"aria-current": number === this.detailed && "true"})},
            ...amount("Self", "self"), ...amount("Total", "total"),
        ];
    }

    #filter() {
        const matches = matchingPlaces(this.code, this.address.text("filter"));
        const found = new Set(matches?.map((is, place) => is && this.code.functionOf(place)));
        // As in `diff`, a function whose rises and falls cancel has no row.
        this.listed = this.rows.filter(({number, self, total, blocks}) =>
            (self || total || blocks) && (!matches || found.has(number)));
        this.table.show(this.listed);
    }

    /** The default: in a comparison the worst cause's function if listed, else the largest. */
    #usualFunction() {
        const {code, listed, selection: {process, isDifference}} = this;
        const [worst] = process.data.answer.growing;
        const place = isDifference && worst ? code.placeOfCause(code.findCause(worst.place)) : null;
        return listed.find(({number}) => number === code.functionOf(place)) ??
            listed.reduce((a, b) => Math.abs(b.self) > Math.abs(a.self) ? b : a, listed[0]);
    }

    #drawDetail() {
        const {address, code} = this;
        const wanted = address.index("function", code.functions);
        const chosen = this.rows.find(row => row.number === wanted);
        // A function that has nothing in what is now shown is chosen no longer.
        if (!chosen && address.text("function") !== "") {
            address.adjust(viewOfFunction(null));
            return;
        }
        this.detailed = (chosen ?? this.#usualFunction())?.number;
        const line = address.index("line", code.places.lineId);
        fill(this.detail, this.detailed !== undefined && functionDetail(this.selection,
            this.detailed, line, this.sources, next => this.#choose(next)));
        this.detail.querySelectorAll(".listing").forEach(scrollToLeadingLine);
        this.table.draw();
    }
}
