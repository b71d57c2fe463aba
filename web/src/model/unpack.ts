// Reads the packed report that src/report/pack.h describes.
import type { Cell, Cells, Column, Field, Report, Table } from "./report";

interface TableOutline extends Omit<Table, "columns"> {
    columns: (Field & { offset: number })[];
}

interface ReportOutline extends Omit<Report, "tables" | "intervals"> {
    tables: TableOutline[];
    intervals: ReportOutline[];
}

const CODE_NEW_NUMBER = 1;
const CODE_NEW_TEXT = 2;
const CODE_FIRST_REPEAT = 3;

function decodeCells(bytes: DataView, offset: number, rowCount: number, texts: string[]): Cells {
    let at = offset;
    const readLeb128 = () => {
        for (let value = 0, shift = 0; ; shift += 7) {
            const byte = bytes.getUint8(at++);
            value |= (byte & 0x7f) << shift;
            if (byte < 0x80) return value;
        }
    };

    const codes = new Uint32Array(rowCount);
    const values: Cell[] = [null];
    for (let row = 0; row < rowCount; row++) {
        const code = readLeb128();
        if (code >= CODE_FIRST_REPEAT) {
            codes[row] = code - CODE_FIRST_REPEAT + 1;
        } else if (code === CODE_NEW_TEXT) {
            codes[row] = values.push(texts[readLeb128()] ?? null) - 1;
        } else if (code === CODE_NEW_NUMBER) {
            codes[row] = values.push(bytes.getFloat64(at, true)) - 1;
            at += Float64Array.BYTES_PER_ELEMENT;
        }
    }
    return { codes, values };
}

function reportOf(outline: ReportOutline, bytes: DataView, texts: string[]): Report {
    const tableOf = (table: TableOutline): Table => ({
        ...table,
        columns: table.columns.map(({ offset, ...field }): Column => {
            let cells: Cells | undefined;
            return { ...field, cells: () => (cells ??= decodeCells(bytes, offset, table.rowCount, texts)) };
        }),
    });
    return {
        ...outline,
        tables: outline.tables.map(tableOf),
        intervals: outline.intervals.map((interval) => reportOf(interval, bytes, texts)),
    };
}

async function unpackReport(packed: Blob): Promise<Report> {
    const inflated = packed.stream().pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
    const outlineEnd = bytes.indexOf(0);
    const textsEnd = bytes.indexOf(0, outlineEnd + 1);
    const parse = (start: number, end: number): unknown =>
        JSON.parse(new TextDecoder().decode(bytes.subarray(start, end)));

    return reportOf(
        parse(0, outlineEnd) as ReportOutline,
        new DataView(bytes.buffer, textsEnd + 1),
        parse(outlineEnd + 1, textsEnd) as string[],
    );
}

/** As src/report/html.c puts it in a page. */
export function unpackBase64(base64: string): Promise<Report> {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    return unpackReport(new Blob([bytes]));
}
