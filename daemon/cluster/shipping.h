// The blocking work at the two ends of a ticket's life. Each takes a Ticket that is not open, and
// belongs in LANE_PARCEL.
#pragma once

#include "daemon/cluster/ticket.h"

// Makes the parcel, or else gives the ticket its fate.
void shipping_pack(void *context);
// Carries out the fate, sets the work item's outcome, and releases all that the ticket holds.
void shipping_receive(void *context);
