// The keys that work on every page, and where the focus goes.

/** Gives the keys to the page's first table or picture, or else lets them scroll the page. */
export function focusWidget() {
    const main = document.querySelector("main");
    const widget = main?.querySelector<HTMLElement>(":scope.fitted :is(.grid, .surface), .pane .grid");
    (widget ?? main)?.focus({ preventScroll: true });
}

function onSearchKey(event: KeyboardEvent) {
    if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    focusWidget();
}

function onPageKey(event: KeyboardEvent) {
    // Some layouts need AltGr for brackets, which arrives as Ctrl and Alt together.
    if (event.target instanceof HTMLSelectElement || event.metaKey || (event.ctrlKey && !event.altKey))
        return;

    const links = [...document.querySelectorAll<HTMLElement>("nav a")];
    const current = links.findIndex((link) => link.getAttribute("aria-current") === "page");
    if (event.key === "/") document.querySelector<HTMLElement>("main input[type=search]")?.focus();
    else if (event.key === "]") links[current + 1]?.click();
    else if (event.key === "[") links[Math.max(0, current - 1)]?.click();
    else return;
    event.preventDefault();
}

export function onShortcut(event: KeyboardEvent) {
    if (event.target instanceof HTMLInputElement && event.target.type === "search") onSearchKey(event);
    else if (!(event.target instanceof Element && event.target.closest("form, dialog"))) onPageKey(event);
}
