// A flame table read as calls: who calls whom, and how much passes through a set of functions.
import { functionColumns } from "./functions";
import {
    cellAt,
    findColumn,
    findSides,
    isText,
    keyColumns,
    makeColumn,
    measuredColumns,
    numbersOf,
    type Column,
    type Table,
} from "./report";
import { classifyRows } from "./rows";
import { TOP, Tree } from "./tree";

/** One amount for each of a call tree's measures; NaN where there is none. */
export type Amounts = number[];

/** A share that is left after subtracting the children's may be only rounding error. */
const ROUNDING = 1e-9;

function findMeasures(table: Table): { measures: Column[]; compares: boolean } {
    const [main] = measuredColumns(table);
    const sides = ["total_s", "total_share", main?.id.replace(/_before$/, "") ?? ""]
        .map((id) => findSides(table, id))
        .find(Boolean);
    const measures =
        sides ?? [...new Set([main, findColumn(table, "total_s")])].flatMap((column) => column ?? []);
    return { measures, compares: sides !== undefined };
}

export class Calls {
    readonly tree: Tree;
    /** The columns that include callees. In a comparison they are before and after. */
    readonly measures: Column[];
    readonly compares: boolean;
    /** The columns that name a frame. */
    readonly names: Column[];
    /** A number for each row, shared by the rows of one function. */
    readonly functions: Uint32Array;
    readonly totals: Float64Array[];

    private constructor(readonly table: Table) {
        this.tree = new Tree(table);
        ({ measures: this.measures, compares: this.compares } = findMeasures(table));
        this.names = findColumn(table, "function")
            ? functionColumns(table)
            : keyColumns(table).filter(isText);
        this.functions = classifyRows(table.rowCount, this.names).classes;
        this.totals = this.measures.map(numbersOf);
    }

    private static readonly known = new WeakMap<Table, Calls>();

    static of(table: Table): Calls {
        const calls = Calls.known.get(table) ?? new Calls(table);
        Calls.known.set(table, calls);
        return calls;
    }

    /** Like `totals`, without what each row's callees took. */
    selves(): Float64Array[] {
        return this.totals.map((totals) => {
            const selves = totals.slice();
            // Backwards, a row is reached after all its children.
            for (let row = selves.length - 1; row >= 0; row--) {
                const parent = this.tree.parents[row]!;
                if (parent !== TOP) selves[parent]! -= totals[row]! || 0;
                if (!(selves[row]! > totals[row]! * ROUNDING)) selves[row] = NaN;
            }
            return selves;
        });
    }

    sum(rows: number[], of = this.totals): Amounts {
        return of.map((amounts) => {
            let sum = NaN;
            for (const row of rows) if (!Number.isNaN(amounts[row])) sum = (sum || 0) + amounts[row]!;
            return sum;
        });
    }

    /** All that passes through the rows that pass the test. A stack counts once, however many it has. */
    through(test: (row: number) => boolean): Amounts {
        const outermost = [];
        for (let row = 0; row < this.table.rowCount; row++) {
            if (!test(row)) continue;
            outermost.push(row);
            row = this.tree.ends[row]! - 1;
        }
        return this.sum(outermost);
    }

    callers(isFunction: (row: number) => boolean): Table {
        return this.neighbours("Callers", (caller, callee) => (isFunction(callee) ? caller : undefined));
    }

    callees(isFunction: (row: number) => boolean): Table {
        return this.neighbours("Callees", (caller, callee) => (isFunction(caller) ? callee : undefined));
    }

    /** Sums calls by the function of the row that `pick` gives. A call that recurs in a stack counts once. */
    private neighbours(title: string, pick: (caller: number, callee: number) => number | undefined): Table {
        const found = new Map<number, { row: number; calls: number[] }>();
        this.tree.parents.forEach((caller, callee) => {
            const row = caller === TOP ? undefined : pick(caller, callee);
            if (row === undefined) return;
            const neighbour = found.get(this.functions[row]!);
            if (!neighbour) found.set(this.functions[row]!, { row, calls: [callee] });
            else if (callee >= this.tree.ends[neighbour.calls.at(-1)!]!) neighbour.calls.push(callee);
        });

        const rows = [...found.values()]
            .map(({ row, calls }) => ({ row, amounts: this.sum(calls) }))
            .sort((a, b) => size(b.amounts) - size(a.amounts));
        const columns = [
            ...this.measures.map((measure, index) =>
                makeColumn(
                    { ...measure, detail: false, meaning: "Spent in these calls, with all that they call." },
                    rows.map(({ amounts }) => (Number.isNaN(amounts[index]) ? null : amounts[index]!)),
                ),
            ),
            ...this.names.map((name) =>
                makeColumn(
                    name,
                    rows.map(({ row }) => cellAt(name, row)),
                ),
            ),
        ];
        return { id: this.table.id, title, view: "table", rowCount: rows.length, columns };
    }
}

/** For ranking, whichever side of a comparison is shown. */
export function size(amounts: Amounts): number {
    return amounts.reduce((sum, amount) => sum + (amount || 0), 0);
}
