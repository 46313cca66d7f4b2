package dev.averti.pool;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Knows which leases cannot come back because their holders wait on a full pool. A pool all of
 * whose places are stalled in this way may be part of a deadlock.
 */
final class Stalls {
  private static final List<Collection<Lease>> WAITERS = new ArrayList<>();

  private Stalls() {}

  /**
   * Notes that the holder of these leases waits for the lender, and says whether it should go past
   * the limit instead. If so it is no longer noted, so one stall lets just one borrower through.
   */
  static synchronized boolean waitOrBreak(Collection<Lease> held, Lender wanted, int limit) {
    end(held);
    WAITERS.add(held);
    long stalled =
        WAITERS.stream()
            .flatMap(Collection::stream)
            .filter(lease -> lease.lender() == wanted && lease.isCounted())
            .distinct()
            .count();
    if (stalled < limit) {
      return false;
    }
    end(held);
    return true;
  }

  @SuppressWarnings("ReferenceEquality") // Each wait has a list of its own.
  static synchronized void end(Collection<Lease> held) {
    WAITERS.removeIf(waiter -> waiter == held);
  }
}
