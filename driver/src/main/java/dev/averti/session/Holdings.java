package dev.averti.session;

import dev.averti.cluster.Topology;
import dev.averti.pool.Lease;
import dev.averti.pool.ShardPool;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The physical connections that a session holds: at most one a shard, and any that are aside. */
final class Holdings {
  /** Guarded by itself, since {@link #abort} comes from another thread. */
  private final List<Link> links = new ArrayList<>(2);

  @Nullable Link find(String shard) {
    for (Link link : links) {
      if (!link.aside && link.shard().name().equals(shard)) {
        return link;
      }
    }
    return null;
  }

  List<Link> all() {
    synchronized (links) {
      return List.copyOf(links);
    }
  }

  boolean isEmpty() {
    return links.isEmpty();
  }

  Link borrow(Topology topology, int shard, boolean aside) throws SQLException {
    ShardPool pool = topology.pool(shard);
    Lease lease =
        pool.borrow(links.isEmpty() ? List.of() : links.stream().map(l -> l.lease).toList());
    try {
      boolean home = shard == topology.map().home().index();
      Link link = new Link(lease, topology.map().shards().get(shard), home, aside);
      synchronized (links) {
        links.add(link);
      }
      return link;
    } catch (SQLException | RuntimeException e) {
      lease.discard();
      throw e;
    }
  }

  /** Gives a connection back if nothing needs it any more. */
  void settle(Link link) {
    if (link.users == 0 && link.branch == null && !link.pinned) {
      drop(link);
    }
  }

  void drop(Link link) {
    synchronized (links) {
      links.remove(link);
    }
    if (link.spoilt || link.users > 0) {
      link.lease.discard();
    } else {
      link.lease.release();
    }
  }

  /** Cuts every connection, even one on which another thread is waiting. */
  void abort() throws SQLException {
    synchronized (links) {
      for (Link link : links) {
        link.spoil();
        link.connection().abort(Runnable::run);
      }
    }
  }
}
