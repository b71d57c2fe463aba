// What is round every page: the name, the title and the theme.
import type { ComponentChildren } from "preact";
import { Icon } from "./ui/Icon";
import { PaletteContext, useTheme } from "./ui/theme";

export function Frame({ title, children }: { title: string; children: ComponentChildren }) {
    const { dark, palette, toggle } = useTheme();
    return (
        <PaletteContext.Provider value={palette}>
            <div class="viewer">
                <div class="brand">
                    <Icon name="sonde" /> <span>Sonde</span>
                </div>
                <header class="title">
                    <h1 title={title}>{title}</h1>
                    <button
                        onClick={toggle}
                        aria-label={dark ? "Light theme" : "Dark theme"}
                        title="Switch theme"
                    >
                        <Icon name="theme" />
                    </button>
                </header>
                {children}
            </div>
        </PaletteContext.Provider>
    );
}
