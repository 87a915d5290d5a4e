// Names places as the text reports do, and adds detail where two would read the same.

function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/** `(mesh.cpp:42)` or `(in libz.so)`. `toldApart` may have set the `path` to show. */
function whereabouts({file, path = baseName(file), line, library}) {
    if (file) {
        return `(${path}${line ? `:${line}` : ""})`;
    }
    return library && `(in ${library})`;
}

function placeText(place) {
    return `${place.name} ${whereabouts(place)}`.trim();
}

function placeLabel(place) {
    return el("span.place", {title: `${place.full || place.name}\n${place.file}`.trim()},
        el("span.name", {}, place.name), " ", el("span.where", {}, whereabouts(place)));
}

/** The lists of those `items` that share their `textOf` with another. */
function namesakes(items, textOf) {
    const groups = new Map();
    for (const item of items) {
        const text = textOf(item);
        groups.get(text)?.push(item) ?? groups.set(text, [item]);
    }
    return [...groups.values()].filter(group => group.length > 1);
}

/** The last resort: the `name` of each item that still reads like another gets a number. */
function numberNamesakes(items, textOf = item => item.name) {
    for (const group of namesakes(items, textOf)) {
        group.forEach((item, i) => item.name += ` #${i + 1}`);
    }
    return items;
}

/** Gives each place the shortest end of its path that no other file among them has. */
function showFolders(places) {
    const end = (file, count) => file.split("/").slice(-count).join("/");
    for (const place of places) {
        const others = places.map(({file}) => file).filter(file => file !== place.file);
        let count = 1;
        while (others.some(file => end(file, count) === end(place.file, count))) {
            ++count;
        }
        place.path = end(place.file, count);
    }
}

function showSignatures(places) {
    places.forEach(place => place.name = place.full || place.name);
}

/** Copies of `places`, in which those that would read the same have what tells them apart. */
function toldApart(places) {
    const copies = places.map(place => ({...place}));
    namesakes(copies, placeText).forEach(showFolders);
    namesakes(copies, placeText).forEach(showSignatures);
    return numberNamesakes(copies, placeText);
}
