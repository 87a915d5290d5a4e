// The flame graph, with its root on top. In a comparison, a frame is as wide as its changes.

const frameHeight = 22;
const narrowestFrame = 3;

/** The functions of one file, class or library have like hues. */
function hueOf(fn) {
    const family = fn.file || fn.name.split("::").slice(0, -1).join() || fn.library;
    return [215, 30, 160, 262, 45, 195, 15, 110][hashOf(family) % 8] + hashOf(fn.name) % 33 - 16;
}

/** A frame has little room, so it says where its function is only if the name does not tell. */
function frameNames(functions) {
    const places = toldApart(functions);
    const ambiguous = new Set(namesakes(places, place => place.name).flat());
    return places.map(place => ambiguous.has(place) || !place.full ? placeText(place) : place.name);
}

class FlameGraph {
    #matches = null;
    #elements = new Map();

    constructor(selection, openFunction) {
        const {address, code} = selection;
        Object.assign(this, {selection, address, openFunction, functions: code.functions});
        this.names = frameNames(code.functions);
        this.reset = button("Reset zoom", () => address.go({zoom: null}), {id: "flame-reset"});
        this.caption = el("p.caption", {"aria-live": "polite"});
        this.found = el("span.found");
        this.graph = el("div.flames", {id: "frames", onkeydown: event => this.#onKey(event)});
        this.status = el("p.status", {id: "frame-status"});
        this.element = section("flame", "Flame graph", [
            flagBox(address, "invert", "Invert", {zoom: null}),
            flagBox(address, "runtime", "Runtime frames"),
            searchBox(address, "search", "Search"), this.reset,
        ], picker(selection), this.caption,
        el("div.flame-window", {onmouseleave: () => this.#describe(this.zoomed)}, this.graph),
        this.status, shortenedCaveat(code));
    }

    /** Once the element is in the document. */
    start() {
        const {selection, address} = this;
        selection.follow(() => this.#rebuild(), ["invert"]);
        address.follow(["search"],
            () => this.#matches = matchingPlaces(selection.code, address.text("search")));
        selection.follow(() => this.#draw(), ["invert", "search", "zoom", "function"]);
        let width = this.graph.clientWidth;
        new ResizeObserver(() => {
            if (Math.abs(this.graph.clientWidth - width) > 50) {
                width = this.graph.clientWidth;
                requestAnimationFrame(() => this.#draw());
            }
        }).observe(this.graph);
    }

    #rebuild() {
        const {selection} = this;
        this.root = CallNode.rootOf(selection, this.address.flag("invert"));
        fill(this.caption, selection.caption(),
            selection.isDifference && el("span.key", {},
                swatch("hsl(4 var(--strong))"), "grew", swatch("hsl(215 var(--strong))"), "shrank"),
            this.found);
    }

    #draw() {
        this.zoomed = this.root.descend(this.address.text("zoom"));
        this.chosen = this.address.index("function", this.functions);
        this.#elements.clear();
        this.graphWidth = Math.max(this.graph.clientWidth, 300);
        this.zoomed.lineage.slice(0, -1).forEach(node => this.#addFrame(node, 0, 1, ".ancestor"));
        this.#addFrames(this.zoomed, 0, narrowestFrame / this.graphWidth);
        const depth = [...this.#elements.keys()].reduce((most, at) => Math.max(most, at.depth), 0);
        this.graph.style.height = `${(depth + 1) * frameHeight}px`;
        this.graph.classList.toggle("searching", this.#matches !== null);
        fill(this.graph, [...this.#elements.values()]);
        this.#elements.get(this.zoomed).tabIndex = 0;
        // A button that is truly disabled would drop the focus when it is pressed.
        this.reset.ariaDisabled = this.zoomed === this.root;
        fill(this.found, this.#matches && this.#describeMatches());
        this.#describe(this.zoomed);
        // A zoom on frames that are gone must not come back with a later choice.
        if (this.zoomed.path !== this.address.text("zoom")) {
            this.address.adjust({zoom: this.zoomed.path});
        }
    }

    #addFrames(node, left, narrowest) {
        const share = ({weight}) => this.zoomed.weight ? weight / this.zoomed.weight : 1;
        this.#addFrame(node, left, share(node), "");
        for (const child of node.children.filter(wide => share(wide) >= narrowest)) {
            this.#addFrames(child, left, narrowest);
            left += share(child);
        }
    }

    #addFrame(node, left, width, kind) {
        const name = this.#nameOf(node);
        const amount = this.selection.format(node.value);
        const pixels = width * this.graphWidth;
        const matches =
            this.#matches && node.stacks.some(stack => this.#matches[node.placeIn(stack)]);
        this.#elements.set(node, el(`button.frame${kind}${matches ? ".match" : ""}`, {
            type: "button", tabindex: -1, "data-key": node.path,
            "aria-current": node.number === this.chosen && "true",
            "aria-label": `${name}: ${amount}`,
            style: `left:${100 * left}%;width:${100 * width}%;top:${node.depth * frameHeight}px;` +
                `--colour:${this.#colourOf(node)}`,
            onclick: () => this.#zoomTo(node),
            onmouseenter: () => this.#describe(node),
            onfocus: () => this.#describe(this.focused = node),
        }, pixels > 36 && el("span", {}, name,
            pixels > 7 * name.length + 80 && el("small", {}, amount))));
    }

    #nameOf(node) {
        return node.parent ? this.names[node.number] : "all";
    }

    /** A change is strong where it was allocated, and pale in the callers. */
    #colourOf(node) {
        if (this.selection.isDifference && node.value !== 0) {
            const allocates = node.tree.inverted ? node.depth === 1
                : node.children.reduce((sum, child) => sum + child.weight, 0) < node.weight / 2;
            const strength = allocates ? "strong" : "soft";
            return `hsl(${node.value > 0 ? 4 : 215} var(--${strength}))`;
        }
        const fn = this.functions[node.number];
        return !fn?.full || this.selection.isDifference ? "var(--neutral)"
            : `hsl(${hueOf(fn)} var(--soft))`;
    }

    #describeMatches() {
        const matched = this.root.stacks.filter(
            ({places}) => places.some(place => this.#matches[place]));
        const sum = matched.reduce((all, stack) => all + stack.value, 0);
        return matched.length > 0 ? `Matches: ${this.#withShare(sum)}`
            : this.#matches.includes(true) ? "No match here, but elsewhere in the run" : "No match";
    }

    #withShare(value) {
        return this.selection.format(value) +
            (this.selection.isDifference ? "" : ` (${formatPercent(value, this.selection.total)})`);
    }

    #describe(node) {
        if (!node.parent) {
            fill(this.status, node.weight === 0
                ? this.selection.isDifference ? "No stack changed." : "There is nothing here."
                : "Click a frame, or use the arrow keys and Enter, to zoom in.");
            return;
        }
        const fn = this.functions[node.number];
        fill(this.status, el("strong", {}, this.#withShare(node.value)),
            placeLabel(fn),
            node === this.zoomed &&
                linkButton("Callers and source", () => this.openFunction(node.number)));
    }

    #zoomTo(node) {
        this.address.go({zoom: node.path});
        this.#elements.get(node).focus({preventScroll: true});
    }

    #onKey(event) {
        const node = this.focused;
        const row = [...this.#elements.keys()].filter(other => other.depth === node.depth);
        const targets = {
            ArrowUp: node.parent,
            ArrowDown: node.children.find(child => this.#elements.has(child)),
            ArrowLeft: row[row.indexOf(node) - 1],
            ArrowRight: row[row.indexOf(node) + 1],
        };
        if (event.key === "Escape") {
            this.#zoomTo(this.root);
        } else if (event.key in targets && !event.altKey) {
            this.#elements.get(targets[event.key])?.focus();
            event.preventDefault();
        }
    }
}
