// What the search boxes find.

/** `mesh.cpp:42` wants just that line. Any other word may be a part of a name, file or address. */
function wordTest(word) {
    const [, file, line] = /^(.*[^:]|):(\d+)$/.exec(word) ?? [];
    if (line) {
        return place => place.line === Number(line) && place.file.toLowerCase().endsWith(file);
    }
    return place => [place.name, place.full, word.includes("/") ? place.file : baseName(place.file),
                     place.library, place.address].some(text => text?.toLowerCase().includes(word));
}

/**
 * By place, whether it has all the words of `query`, in any case; null if there are none.
 * Brackets only separate words, so that a line of the text reports can be pasted.
 */
function matchingPlaces(process, query) {
    const tests = query.toLowerCase().replace("(in ", " ").split(/[\s()]+/).filter(Boolean)
        .map(wordTest);
    return tests.length === 0 ? null : process.data.places.line.map((_, number) => {
        const place = process.describePlace(number);
        return tests.every(test => test(place));
    });
}
