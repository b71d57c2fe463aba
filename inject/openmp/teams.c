#include "inject/openmp/teams.h"

#include "inject/mpi/lookup.h"

#include <stdlib.h>

// Regions that are nested deeper count as the work of the one around them.
enum { DEPTH_MAX = 8 };

__thread uintptr_t coming_region;

Team *team_begin(uintptr_t address)
{
    Thread *thread = measured.table && !measured.measures_openmp ? NULL : thread_get();
    if (!thread || !measured.measures_openmp || thread->mpi_frame || thread->teams_led == DEPTH_MAX)
        return NULL;
    if (!thread->teams && !(thread->teams = calloc(DEPTH_MAX, sizeof *thread->teams)))
        return NULL;
    thread_settle(thread);
    Team *team = &thread->teams[thread->teams_led++];
    team->address = address;
    team->outer = thread->place;
    team->before = thread->current;
    team->size = 0;
    team->began = ticks();
    return team;
}

bool team_enter(Team *team, uint32_t number, uint32_t size)
{
    if (size == 1 && team->outer.member)
        return false;
    Thread *thread = number < TEAM_SIZE_MAX ? thread_get() : NULL;
    uint16_t lane = thread ? (uint16_t)(thread->lane - measured.table->lanes + 1) : 0;
    // Mostly it is as it was, and then the threads do not fight over the line.
    if (number < TEAM_SIZE_MAX && team->lanes[number] != lane)
        team->lanes[number] = lane;
    if (!thread) {
        process_fall_short(SHORT_OF_ROOM);
        return false;
    }
    if (!number)
        team->size = size < TEAM_SIZE_MAX ? size : TEAM_SIZE_MAX;
    thread_settle(thread);
    thread->place = (Place){ measured.level ? team->address : 0, (uint16_t)(number + 1) };
    thread_switch(thread, activity_begin(thread, WHAT_OMP_FORK, 0, 0), team->began);
    Tally *work = thread->place.work = activity_begin(thread, WHAT_OMP_WORK, 0, 0);
    // A runtime binds a thread before its first work.
    if (LOAD(work->count) == 1)
        process_note_cpus();
    thread_switch(thread, work, ticks());
    return true;
}

void team_switch(Thread *thread, What what, uintptr_t site, uint64_t now)
{
    // The last call of a parallel region may be a jump.
    site = lookup_is_own(site) ? thread->place.region : site;
    thread_switch(thread, activity_begin(thread, what, site, 0), now);
}

void team_join(void)
{
    Thread *thread = thread_in_team();
    if (thread)
        team_switch(thread, WHAT_OMP_JOIN, 0, ticks());
}

void team_end(Team *team)
{
    Thread *thread = this_thread;
    if (!thread || !thread->teams)
        return;
    thread->teams_led = (size_t)(team - thread->teams);
    if (!team->size)
        return;
    uint64_t now = ticks();
    for (uint32_t number = 1; number < team->size; number++)
        if (team->lanes[number])
            RELEASE(measured.table->lanes[team->lanes[number] - 1].until, now);
    thread_switch(thread, team->before, now);
    thread->place = team->outer;
}
