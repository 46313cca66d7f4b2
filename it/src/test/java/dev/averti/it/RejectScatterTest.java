package dev.averti.it;

import dev.averti.it.kit.Fixture;
import dev.averti.it.kit.Session;
import dev.averti.it.kit.Twin;
import org.junit.jupiter.api.Test;

class RejectScatterTest {
  @Test
  void refusesOnlyWhatMustGoToEveryShard() throws Exception {
    try (Twin twin = new Twin(Fixture.named("blog"));
        Session session = twin.open("&scatter=reject")) {
      session.check("SELECT name FROM users WHERE id = ?", "with 1", "shards 1");
      session.check("SELECT name FROM users WHERE id IN (1, 2)", "shards 2");
      session.check("SELECT label FROM tags", "shards 1");
      session.check("/* shard: scatter */ SELECT name FROM users");
      session.check("SELECT name FROM users", "refused");
      session.check("SELECT (SELECT COUNT(*) FROM posts) FROM users WHERE id = 1", "refused");
    }
  }
}
