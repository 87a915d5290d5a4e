// One process's places, functions, lines and stacks, which are all known by their numbers.
//
// Which places are one function or one line, and which frames of a stack are its origin and its
// cause, was settled by the model that the text reports use. It is only looked up here.

class Code {
    /** By the number of a line that is a cause, its place in the stack that matters most. */
    #causePlaces = new Map();

    constructor({places, texts, functions, nodes, stacks, sites}) {
        Object.assign(this, {places, texts, names: functions, nodes, stacks});
        const firstPlaces = [];
        places.function.forEach((number, place) => firstPlaces[number] ??= place);
        this.functions = firstPlaces.map(place => this.describeFunctionAt(place));
        this.causes = stacks.cause.map((_, stack) => {
            const place = this.causePlaceIn(stack);
            const line = this.lineOf(place);
            this.#causePlaces.set(line, this.#causePlaces.get(line) ?? place);
            return line;
        });
        this.mergedCause = this.causes[sites.mergedStack];
        this.ignoredCause = this.causes[sites.ignoredStack];
        this.isShortened = sites.byLine + sites.merged > 0;
    }

    #nodeAt(stack, level) {
        let node = this.stacks.node[stack];
        for (let skip = level; skip > 0; --skip) {
            node -= this.nodes.distanceToCaller[node];
        }
        return node;
    }

    /** The places that `top` counts a stack for, innermost first; `withRuntimes`, all of them. */
    placesOf(stack, withRuntimes) {
        const places = [];
        for (let node = this.#nodeAt(stack, withRuntimes ? 0 : this.stacks.origin[stack]);
             node >= 0; node -= this.nodes.distanceToCaller[node]) {
            places.push(this.nodes.place[node]);
        }
        const {isRuntime} = this.places;
        return withRuntimes || isRuntime[places[0]] ? places
            : places.filter(place => !isRuntime[place]);
    }

    causePlaceIn(stack) {
        return this.nodes.place[this.#nodeAt(stack, this.stacks.cause[stack])];
    }

    functionOf(place) {
        return this.places.function[place];
    }

    lineOf(place) {
        return this.places.lineId[place];
    }

    describePlace(place) {
        const {places: {full, file, line, library}, texts} = this;
        return {name: this.names[this.functionOf(place)], full: texts[full[place]],
                file: texts[file[place]], line: line[place], library: texts[library[place]]};
    }

    /** In code without names, each call counts as a function, and keeps its line. */
    describeFunctionAt(place) {
        const described = this.describePlace(place);
        return described.full ? {...described, line: 0} : described;
    }

    /** The full names of a function's overloads and instances. */
    signaturesOf(number) {
        const own = this.places.full.filter((_, place) => this.functionOf(place) === number);
        return [...new Set(own)].map(text => this.texts[text]).filter(Boolean);
    }

    /** Undefined for a line that is no stack's cause. */
    placeOfCause(line) {
        return this.#causePlaces.get(line);
    }

    /** The number of a cause of the answer; undefined if the page left its stacks out. */
    findCause(wanted) {
        const fields = wanted.line && wanted.file ? ["file", "line"] : Object.keys(wanted);
        return [...this.#causePlaces].find(([, place]) => {
            const described = this.describePlace(place);
            return fields.every(field => described[field] === wanted[field]);
        })?.[0];
    }
}
