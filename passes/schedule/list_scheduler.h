#pragma once

#include "rewrite/order_model.h"
#include "rewrite/random.h"

namespace asmopt {

/// The choices that steer one run of the list scheduler. Shares are in sixteenths.
struct Strategy {
  int pathShare = 8;     // of the critical path, against the previous order, in ranking nodes
  int slowShare = 4;     // of the slow profile in the latencies that it plans for
  int issueShare = 16;   // of each node's issue time that makes earlier nodes more urgent
  int matrixBoost = 64;  // slots by which matrix instructions are more urgent than they seem
  int memoryBoost = 0;
  int bankWindow = 16;       // slots of urgency that are given up to avoid a bank switch
  int tolerance = 0;         // slots by which filling a stall may overrun it
  int noise = 0;             // slots
  uint32_t lookAhead = 256;  // ready nodes considered at each step

  static Strategy drawn(Random& random);
};

/// A new order, planned backward from the end of `previous` and then issued forward against the model.
Order listSchedule(const OrderModel& model, OrderRun& run, const Order& previous, const Strategy& strategy,
                   Random& random);

}  // namespace asmopt
