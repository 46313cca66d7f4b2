package dev.averti.session;

import dev.averti.cluster.Topology;
import dev.averti.commit.Xid;
import dev.averti.map.Shard;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A transaction across the shards that it has come to use. It keeps the map that it began with. */
final class Transaction {
  final Topology topology;

  /** The BEGIN that started it, if turning autocommit off did not. */
  final @Nullable String begin;

  /** The SET TRANSACTION statements that came before it. */
  final List<String> characteristics;

  final List<Branch> branches = new ArrayList<>(2);
  final List<Mark> marks = new ArrayList<>(0);

  /** Whether its shards may each commit on their own. */
  boolean nonAtomic;

  /** Why it can only roll back, once a shard's connection is lost. */
  @Nullable SQLException lost;

  private final Commit commit;
  private @Nullable String id;

  Transaction(
      Topology topology, @Nullable String begin, List<String> characteristics, Commit commit) {
    this.topology = topology;
    this.begin = begin;
    this.characteristics = characteristics;
    this.commit = commit;
  }

  /**
   * Makes a link a branch. A server cannot turn a transaction into an XA branch later, so each but
   * the first starts as one wherever it might have to prepare.
   */
  void join(Link link, boolean readOnly) {
    boolean mayPrepare = !branches.isEmpty() && !readOnly && commit.mayPrepare(topology);
    link.branch = new Branch(this, link, mayPrepare ? xid(link) : null);
    branches.add(link.branch);
  }

  private Xid xid(Link link) {
    return Xid.of(
        topology, id(), branches.get(0).link.shard(), link.shard(), link.connection().getId());
  }

  /** A transaction on one shard never needs it. */
  String id() {
    if (id == null) {
      id = Xid.newTransaction();
    }
    return id;
  }

  /** A shard other than this one whose own rows it has changed or locked, or null. */
  @Nullable Shard writerBesides(int shard) {
    for (Branch branch : branches) {
      if (branch.work.wrote() && branch.link.shard().index() != shard) {
        return branch.link.shard();
      }
    }
    return null;
  }

  Mark setSavepoint(String name) {
    marks.removeIf(mark -> mark.name().equalsIgnoreCase(name));
    Mark mark = new Mark(name);
    marks.add(mark);
    return mark;
  }

  /** Forgets the savepoints after this one, and returns it. */
  Mark unwindTo(String name) throws SQLException {
    for (int i = 0; i < marks.size(); i++) {
      if (marks.get(i).name().equalsIgnoreCase(name)) {
        marks.subList(i + 1, marks.size()).clear();
        return marks.get(i);
      }
    }
    throw noSavepoint(name);
  }

  static SQLException noSavepoint(String name) {
    return new SQLSyntaxErrorException("SAVEPOINT " + name + " does not exist", "42000", 1305);
  }
}
