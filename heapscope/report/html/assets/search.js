// What the search boxes find.

/** `mesh.cpp:42` wants just that line. Any other word may be a part of a name, file or library. */
function wordTest(word) {
    const [, file, line] = /^(.*[^:]|):(\d+)$/.exec(word) ?? [];
    if (line) {
        return place => place.line === Number(line) && place.file.toLowerCase().endsWith(file);
    }
    return ({name, full, file, library}) =>
        [name, full, word.includes("/") ? file : baseName(file), library]
            .some(text => text.toLowerCase().includes(word));
}

/**
 * By place, whether it has all the words of `query`, in any case; null if there are none.
 * Brackets only separate words, so that a line of the text reports can be pasted.
 */
function matchingPlaces(code, query) {
    const tests = query.toLowerCase().replace(/\) via .*/, "").replace("(in ", " ")
        .split(/[\s()]+/).filter(Boolean).map(wordTest);
    return tests.length === 0 ? null : code.places.line.map((_, number) => {
        const place = code.describePlace(number);
        return tests.every(test => test(place));
    });
}
