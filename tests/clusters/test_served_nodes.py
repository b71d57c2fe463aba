"""The server's tasks on real nodes. The witnesses are each node's own folder and processes."""

import json

from harness import wait_until
from serving import serving


def test_nodes_through_the_server(sonde, folder, cluster):
    with serving(sonde, folder / "data", env=cluster.env) as server:
        for name in (f"-oProxyCommand=touch {folder}/ran", "a b", "a,b", ""):
            server.refusal(400, "POST", "tasks", {"analysis": "hotspot", "command": "true", "nodes": [name]})
            assert server.send("GET", f"/api/doctor?node={name.replace(' ', '%20')}")[0] == 400
        assert server.tasks() == {} and not (folder / "ran").exists()
        assert server.call("GET", "doctor", node="a")["facts"]["host"] == "a"
        assert server.call("GET", "processes", node="a")["tables"]["processes"]["rows"]

        refused = server.create(command=["true"], nodes=["stranger"], name="refused")

        word = "it's $(touch ran); `x` \"y\""
        command = ["sh", "-c", f'printf %s "$1" >{cluster.local}/word; exec sleep 200', "-", word]
        task = server.create(command=command, nodes=["a", "b", "stranger"], options={"interval": "100ms"})
        wait_until(lambda: sum(node["has_result"] for node in server.task(task)["nodes"]) == 2)
        wait_until(lambda: server.report(task, node="b").json.get("intervals"))
        assert [(cluster[name].local / "word").read_text() for name in "ab"] == [word, word]

        cluster["b"].drop_connections()
        wait_until(lambda: server.task(task)["nodes"][1]["state"] == "cut short")
        assert server.task(task)["state"] == "running"
        server.call("POST", f"tasks/{task}/stop")
        nodes = server.ended(task)["nodes"]
        assert [(node["state"], node["end_cause"]) for node in nodes] == [
            ("finished", "stopped"), ("cut short", None), ("failed", None)]
        assert "key" in nodes[2]["failure"] and "key" in server.ended(refused)["failure"]
        wait_until(lambda: not cluster["a"].processes() and not cluster["b"].processes())

        assert server.report(task, node="b").facts["host"] == "b"
        assert server.report(task).json == sonde.report(folder / "data" / task[2:]).json
        assert json.loads(server.fetch("GET", "diff", before=task, before_node="a", after=task,
                                       after_node="b"))


def test_a_job_keeps_to_the_limit_of_one_task(sonde, folder):
    with serving(sonde, folder / "data") as server:
        # Each rank is within the limit, and both are not.
        script = 'head -c 600K /dev/urandom >"$0/rank-$PMI_RANK/filler"; exec sleep 200'
        task = server.create(name="job", options={"job": True, "max-size": "1M"},
                             command=["mpirun.mpich", "-n", "2", "sh", "-c", script, f"{folder}/data/job"])
        ended = server.ended(task)
        assert (ended["state"], ended["end_cause"], ended["is_job"]) == ("finished", "size limit", True)
        assert [row["rank"] for row in server.report(task).rows("ranks")] == [0, 1]
        assert "functions" in server.report(task, part=1).json["tables"]
