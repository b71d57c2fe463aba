#include "fuzz.h"

#include "metrics/vendor/vendor.h"

// The table lies alone in a folder, since its neighbours are read too.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autofree char *folder = g_dir_make_tmp("sonde-fuzz-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "table.json", NULL);
    g_autoptr(Catalogue) catalogue = catalogue_new();
    if (symlink(fuzz_file(bytes, size), path) == 0 && vendor_config_is_at(path))
        vendor_config_add(catalogue, path, NULL);
    fuzz_use_text(catalogue_text(catalogue, VENDOR_DROPPED_KEY));
    unlink(path);
    rmdir(folder);
}

static void seed(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    fuzz_seed_text(json);
}

void fuzz_make_seeds(void)
{
    seed("[{'EventName':'a','EventCode':'0x1','UMask':'0x2','Unit':'hisi_sccl,ddrc'},{'ArchStdEvent':'B'},"
         "{'MetricName':'m','MetricExpr':'a / cpu@a\\\\,cmask\\\\=1@ + "
         "b:u','ScaleUnit':'100%','MetricGroup':'TopdownL1'},"
         "{'MetricName':'n','MetricExpr':'m if #smt_on else 1','MetricGroup':'TopdownL2;m_group'}]");
    seed("{'Header':{},'Events':[{'EventName':'TOPDOWN.SLOTS','UMask':'4','Counter':'Fixed'},"
         "{'EventName':'U','Unit':'CHA','Counter':'0,1','Filter':'Filter1','FILTER_VALUE':'0x1'}],"
         "'Metrics':[{'MetricName':'m','Formula':'a / b > = 1','ParentCategory':'m','UnitOfMeasure':'ns',"
         "'Events':[{'Name':'U:c1:one_unit','Alias':'a'}],'Constants':[{'Name':'CHAS_PER_SOCKET','Alias':'b'}"
         "]}]}");
    seed("{'product_configuration':{},'events':{'A':{'code':'0x1','accesses':['PMU']}},"
         "'metrics':{'m':{'formula':'A * "
         "100','units':'percent'}},'groups':{'metrics':{'g':{'metrics':['m']}}},"
         "'methodologies':{'topdown_methodology':{'decision_tree':{'root_nodes':['m'],"
         "'metrics':[{'name':'m','next_items':['m']}]}}}}");
}
