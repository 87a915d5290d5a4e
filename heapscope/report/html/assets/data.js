// The packed data that came with the page.

function dataElement(name) {
    return document.getElementById(`data-${name}`);
}

/** The content of a data element, or null if the page has none of that name. */
async function unpack(name) {
    const element = dataElement(name);
    if (!element) {
        return null;
    }
    const text = atob(element.textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; ++i) {
        bytes[i] = text.charCodeAt(i);
    }
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")))
        .json();
}

/** A short text that differs between pages. Each packed element ends with its checksum. */
function dataFingerprint() {
    const ends = [...document.querySelectorAll("[id^=data-]")]
        .map(element => element.textContent.slice(-12));
    return hashOf(ends.join()).toString(36);
}

/** Null if the page had no room for the process. */
async function loadProcess(number) {
    const data = await unpack(`process-${number}`);
    return data && new Process(data);
}
