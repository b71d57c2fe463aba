import { useState } from "preact/hooks";
import { formatTick } from "../model/format";
import { call, withQuery, type Task } from "./api";
import { navigate, useAction, useKnown } from "./hooks";
import { Field, Form, NameFields, Problem } from "./parts";

export function Import() {
    const { server, analyses, refreshTasks } = useKnown();
    const [file, setFile] = useState<File>();
    const [naming, setNaming] = useState({ name: "", project: "" });
    const [analysis, setAnalysis] = useState("");
    const { run, isBusy, error } = useAction();
    const usualName = file?.name.replace(/\.tar$/, "").replace(/^[.-]+/, "");
    const limit = formatTick(server.max_bytes, "bytes");
    const isTooLarge = Boolean(file && file.size > server.max_bytes);
    const submit = () =>
        run(async () => {
            const query = { name: naming.name.trim() || usualName, project: naming.project.trim(), analysis };
            const task = await call<Task>("POST", withQuery("import", query), file);
            refreshTasks();
            navigate({ task: task.id });
        });
    return (
        <main>
            <Form class="plain" onSubmit={submit}>
                <h2>Import</h2>
                <Field
                    label="File"
                    help={`A package of Sonde's, a perf.data, or the output of perf stat -x. At most ${limit}.`}
                >
                    <input type="file" onChange={(event) => setFile(event.currentTarget.files?.[0])} />
                </Field>
                <Field
                    label="Analysis"
                    help="What to make of one of perf's files. A perf.data gets its names from this machine's binaries."
                >
                    <select value={analysis} onChange={(event) => setAnalysis(event.currentTarget.value)}>
                        <option value="">whatever suits the file</option>
                        {analyses.map(({ name }) => (
                            <option>{name}</option>
                        ))}
                    </select>
                </Field>
                <NameFields naming={naming} onChange={setNaming} usualName={usualName} />
                <Problem error={isTooLarge ? `The file is larger than ${limit}.` : error} />
                <p>
                    <button class="primary" disabled={!file || isTooLarge || isBusy}>
                        {isBusy ? "Importing…" : "Import the file"}
                    </button>
                </p>
            </Form>
        </main>
    );
}
