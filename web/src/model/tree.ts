// The shape of a table whose rows are in depth-first order. Nothing here recurses: stacks can be very deep.
import { findColumn, numbersOf, type Table } from "./report";

/** The parent of the roots. */
export const TOP = -1;

export class Tree {
    readonly parents: Int32Array;
    /** The row after each row's last descendant. */
    readonly ends: Uint32Array;
    readonly depths: Uint32Array;

    constructor(table: Table) {
        const column = findColumn(table, "depth");
        this.depths = new Uint32Array(column ? numbersOf(column) : new Float64Array(table.rowCount));
        this.parents = new Int32Array(table.rowCount);
        this.ends = new Uint32Array(table.rowCount).fill(table.rowCount);

        for (let row = 0; row < table.rowCount; row++) {
            let open = row - 1;
            for (; open !== TOP && this.depths[open]! >= this.depths[row]!; open = this.parents[open]!) {
                this.ends[open] = row;
            }
            this.parents[row] = open;
        }
    }

    children(row: number): number[] {
        const children = [];
        const end = this.ends[row] ?? this.ends.length;
        for (let child = row + 1; child < end; child = this.ends[child]!) children.push(child);
        return children;
    }

    hasChildren(row: number): boolean {
        return this.ends[row]! > row + 1;
    }

    /** From a root down to the row; empty if there is no such row. */
    path(row: number): number[] {
        const path = [];
        for (let at = row; at in this.parents; at = this.parents[at]!) path.push(at);
        return path.reverse();
    }

    /** 1 for the rows that pass the test, and for their ancestors. */
    leadingTo(test: (row: number) => boolean): Uint8Array {
        const leads = new Uint8Array(this.ends.length);
        for (let row = leads.length - 1; row >= 0; row--) {
            if (!leads[row] && !test(row)) continue;
            leads[row] = 1;
            if (this.parents[row] !== TOP) leads[this.parents[row]!] = 1;
        }
        return leads;
    }

    /** The rows in depth-first order, given which children each row shows. */
    flatten(shownChildren: (row: number) => number[]): Uint32Array {
        const rows = [];
        const pending = shownChildren(TOP).reverse();
        for (let row = pending.pop(); row !== undefined; row = pending.pop()) {
            rows.push(row);
            for (const child of shownChildren(row).reverse()) pending.push(child);
        }
        return Uint32Array.from(rows);
    }
}
