// What the user has chosen, kept in the URL after the `#`, so that reload, Back and links work.
//
// A control only changes the address, and each part of the page follows the keys that concern it.
// Anyone can write a URL, so a value is only ever looked up among the page's own, or searched for.

/** These keys are display preferences, so Back and a change of process keep them. */
const preferences = ["theme", "sort", "order"];

class Address {
    #values;
    #followers = [];
    #gesture = null;
    #isKeyHeld = false;

    /**
     * `fingerprint` tells this page's URLs from those of an older page of the same file name.
     * `onchange(saved)` runs before the followers, with the bookmark of a view that is revisited.
     */
    constructor(fingerprint, onchange) {
        Object.assign(this, {fingerprint, onchange});
        this.#values = this.#read();
        history.scrollRestoration = "manual";
        addEventListener("popstate", () => this.#onTravel());
        addEventListener("scrollend", () => this.#save());
        // Browsers limit how often the URL may change, so a held key is saved on its release.
        addEventListener("keydown", event => this.#isKeyHeld = event.repeat, true);
        for (const type of ["keyup", "blur"]) {
            addEventListener(type, () => {
                if (this.#isKeyHeld) {
                    this.#isKeyHeld = false;
                    this.#save();
                }
            });
        }
    }

    text(key) {
        return this.#values.get(key) ?? "";
    }

    flag(key) {
        return this.text(key) === "1";
    }

    /** The number under `key`, if it is a position in `list`. */
    index(key, list) {
        const text = this.text(key);
        return /^\d+$/.test(text) && text < list.length ? Number(text) : undefined;
    }

    /** Calls `listener` now, and whenever one of `keys` changes. */
    follow(keys, listener) {
        this.#followers.push({keys, listener});
        listener();
    }

    dropFollowers() {
        this.#followers.length = 0;
    }

    /** Changes the view in a way that Back undoes. Successive calls of one `gesture` are one. */
    go(changes, gesture = null) {
        const values = changed(this.#values, changes);
        const continues = this.#isKeyHeld || (gesture !== null && gesture === this.#gesture);
        if (!continues && this.#url(values) !== this.#url(this.#values)) {
            this.#save();
            history.pushState(null, "", this.#url(values));
            this.#gesture = gesture;
        }
        this.#apply(values);
    }

    /** Goes to a new view, and keeps only the preferences of the present one. */
    goAfresh(view) {
        const others = [...this.#values.keys()].filter(key => !preferences.includes(key));
        this.go({...Object.fromEntries(others.map(key => [key, null])), ...view});
    }

    /** Changes the view without giving Back a step to undo. */
    adjust(changes) {
        this.#apply(changed(this.#values, changes));
    }

    /** A link that does `goAfresh`, and that can also be opened in another tab. */
    link(view, ...content) {
        const onclick = event => {
            if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
                event.preventDefault();
                this.goAfresh(view);
            }
        };
        return el("a", {href: this.#url(changed("", view)), onclick}, content);
    }

    #read() {
        const values = new URLSearchParams(location.hash.slice(1));
        const isStale = values.has("page") && values.get("page") !== this.fingerprint;
        return new URLSearchParams(
            [...values].filter(([key]) => isStale ? preferences.includes(key) : key !== "page"));
    }

    #url(values) {
        const url = new URL(location);
        url.hash = `${values}` && changed(values, {page: this.fingerprint});
        return url.href;
    }

    #save(place = bookmark()) {
        if (!this.#isKeyHeld) {
            history.replaceState(place, "", this.#url(this.#values));
        }
    }

    /** A URL that was typed or pasted has no bookmark, and brings its own preferences. */
    #onTravel() {
        const saved = history.state;
        const kept = saved ? preferences.map(key => [key, this.text(key)]) : [];
        this.#gesture = null;
        this.#apply(changed(this.#read(), Object.fromEntries(kept)), saved);
    }

    #apply(values, saved = null) {
        const before = this.#values;
        this.#values = values;
        this.onchange(saved);
        for (const {keys, listener} of this.#followers) {
            if (keys.some(key => before.get(key) !== values.get(key))) {
                listener();
            }
        }
        this.#save(saved ?? bookmark());
    }
}

/** A copy of `values` with `changes`, in which null, false and the empty text remove a key. */
function changed(values, changes) {
    const result = new URLSearchParams(values);
    for (const [key, value] of Object.entries(changes)) {
        if (isPresent(value) && value !== "") {
            result.set(key, value === true ? 1 : value);
        } else {
            result.delete(key);
        }
    }
    return result;
}

/** A checkbox for the flag `key`. Changing it also makes the changes in `also`. */
function flagBox(address, key, label, also = {}) {
    const box = el("input", {id: key, type: "checkbox",
                             onchange: () => address.adjust({[key]: box.checked, ...also})});
    address.follow([key], () => box.checked = address.flag(key));
    return el("label.check", {}, box, label);
}

/** Likewise for the text under `key`. */
function searchBox(address, key, label, also = {}) {
    const box = el("input", {id: key, type: "search", placeholder: label, "aria-label": label,
                             oninput: () => address.adjust({[key]: box.value, ...also})});
    address.follow([key], () => box.value = address.text(key));
    return box;
}
