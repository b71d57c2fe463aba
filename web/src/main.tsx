// The stand-alone page, whose report is packed into it by src/report/html.c.
import { render } from "preact";
import { unpackReport } from "./model/unpack";
import "./style/index.css";
import { Viewer } from "./Viewer";

async function start() {
    const text = atob(document.getElementById("report")?.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const report = await unpackReport(new Blob([bytes]));
    render(<Viewer report={report} />, document.body.appendChild(document.createElement("div")));
}

start().catch((error: unknown) => {
    document.body.textContent = `This report cannot be shown: the file is damaged, or the browser is too old. ${String(error)}`;
});
