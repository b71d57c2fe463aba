// The stand-alone page, whose report is packed into it by src/report/html.c.
import { render } from "preact";
import { Frame } from "./Frame";
import { unpackBase64 } from "./model/unpack";
import { Pages } from "./Pages";
import "./style/index.css";

async function start() {
    const report = await unpackBase64(document.getElementById("report")?.textContent ?? "");
    render(
        <Frame title={report.title}>
            <Pages report={report} />
        </Frame>,
        document.body.appendChild(document.createElement("div")),
    );
}

start().catch((error: unknown) => {
    document.body.textContent = `This report cannot be shown: the file is damaged, or the browser is too old. ${String(error)}`;
});
