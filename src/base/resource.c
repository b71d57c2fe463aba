#include "base/resource.h"

#include <string.h>

const Resource *resource_find(const char *name)
{
    for (const Resource *resource = resources; resource->name; resource++)
        if (strcmp(resource->name, name) == 0)
            return resource;
    return NULL;
}
