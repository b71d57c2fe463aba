// Prints where each CPU of a snapshot lies, as JSON: places FOLDER
#include "machine/topology.h"

int main(int argc, char **argv)
{
    g_autoptr(Machine) machine = argc == 2 ? machine_read(argv[1], NULL) : NULL;
    if (!machine)
        return 1;
    g_autoptr(Topology) topology = topology_read(machine);
    g_autoptr(json_t) json = topology_to_json(topology);
    return json_dumpf(json, stdout, 0) != 0;
}
