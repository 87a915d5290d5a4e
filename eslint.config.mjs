// ESLint's recommended rules. The scripts of the HTML report are checked as the page runs them.

import {readFileSync} from "node:fs";
import {join} from "node:path";
import {fileURLToPath} from "node:url";

import js from "@eslint/js";

const folder = fileURLToPath(new URL("heapscope/report/html", import.meta.url));
const read = path => readFileSync(path, "utf8");
const scripts = read(join(folder, "Makefile.inc")).match(/assets\/\w+\.js/g)
    .map(name => join(folder, name));

/**
 * The page joins its scripts into one. Each is therefore linted with all the others after it, so
 * that a name is reported only if no script defines it, or none uses it.
 */
function withTheOtherScripts() {
    let lines;
    return {
        preprocess(text, path) {
            lines = text.split("\n").length;
            return [[text, ...scripts.filter(other => other !== path).map(read)].join("\n")];
        },
        postprocess: ([messages]) => messages.filter(({line, fatal}) => fatal || line <= lines),
    };
}

// A browser's full list has `name`, `top` and `event`, which would let a forgotten variable pass.
const browserGlobals = [
    "addEventListener", "atob", "Chart", "clearTimeout", "DecompressionStream", "document",
    "getComputedStyle", "history", "location", "matchMedia", "queueMicrotask",
    "requestAnimationFrame", "ResizeObserver", "Response", "scrollTo", "scrollY", "setTimeout",
    "URL", "URLSearchParams",
];

export default [
    js.configs.recommended,
    {files: ["eslint.config.mjs"], languageOptions: {globals: {URL: "readonly"}}},
    {
        files: ["heapscope/report/html/assets/*.js"],
        processor: withTheOtherScripts(),
        languageOptions: {
            sourceType: "script",
            parserOptions: {ecmaFeatures: {impliedStrict: true}},
            globals: Object.fromEntries(browserGlobals.map(name => [name, "readonly"])),
        },
        rules: {"max-len": ["error", 100]},
    },
];
