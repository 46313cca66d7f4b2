package dev.averti.exec;

import com.mysql.cj.MysqlType;
import com.mysql.cj.jdbc.exceptions.MysqlDataTruncation;
import com.mysql.cj.result.Field;
import dev.averti.exec.Request.Expect;
import dev.averti.plan.Action.Evaluate;
import dev.averti.plan.Read;
import dev.averti.plan.Template.Hole;
import dev.averti.plan.Template.Text;
import dev.averti.plan.Transfer;
import dev.averti.rows.Cells;
import dev.averti.rows.ServerRows;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.support.Errors;
import dev.averti.support.Literals;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs an {@link Evaluate}. */
final class Evaluation {
  private static final Pattern NUMBERS =
      Pattern.compile("(tiny|small|medium|big)?int|decimal|float|double|year");

  /** The protocol's flags for them; their type says only that they are text. */
  private static final int ENUM_OR_SET = 256 | 2048;

  private Evaluation() {}

  static Results run(Execution execution, Evaluate evaluate) throws SQLException {
    execution.expect(false);
    // What a function has written for the values stands or falls with the statement.
    return ReadingWrite.run(
        execution,
        () ->
            execution.effects().programsWrite()
                ? execution.atomically(() -> withValues(execution, evaluate))
                : withValues(execution, evaluate));
  }

  private static Results withValues(Execution execution, Evaluate evaluate) throws SQLException {
    execution.stopClockIfRead(execution.session.anyShard(false));
    Text query = evaluate.query().render(execution, execution.home());
    long most = HeldRows.most(execution);
    ServerRows result = read(execution, query, most);
    List<Boolean> documents = List.of();
    if (Arrays.stream(result.fields()).anyMatch(field -> transfer(field) != Transfer.PLAIN)) {
      documents =
          Arrays.stream(result.fields())
              .map(field -> transfer(field) == Transfer.DOCUMENT)
              .toList();
      result = read(execution, exactly(query, result.fields()), most);
    }
    refuseWarnings(execution, execution.diagnostics().conditions);
    Field[] fields = result.fields();
    List<byte[][]> rows = result.toList();
    if (rows.size() > most) {
      throw Errors.refused(
          "INSERT ... SELECT must carry more than "
              + most
              + " rows between shards. "
              + HeldRows.remedy(execution));
    }
    if (rows.isEmpty()) {
      execution.shards.checkSyntax();
      return Writes.results(execution, 0, List.of(), List.of());
    }
    Map<Hole, String> fills = new HashMap<>();
    StringJoiner values = new StringJoiner(",");
    RepeatedHours hours = new RepeatedHours();
    for (byte[][] row : rows) {
      List<String> literals = new ArrayList<>();
      for (int i = 0; i < fields.length; i++) {
        String type = i < evaluate.types().size() ? evaluate.types().get(i) : "";
        if (row[i] != null
            && type.equals("timestamp")
            && fields[i].getMysqlType() == MysqlType.TIMESTAMP) {
          hours.addLocal(row[i]);
        } else if (i < documents.size() && documents.get(i)) {
          RowLoader.requireExactDocument(row[i]);
        }
        literals.add(literal(fields[i], row[i], type));
        if (!evaluate.rows()) {
          fills.put(evaluate.holes().get(i), literals.get(i));
        }
      }
      values.add("(" + String.join(",", literals) + ")");
    }
    hours.check(execution);
    if (evaluate.rows()) {
      fills.put(evaluate.holes().get(0), values.toString());
    }
    Text text = evaluate.statement().render(execution, execution.home(), fills);
    return execution.step(text, execution.request.options().forStep(), Expect.COUNT).run();
  }

  /** SQL that a column of this type takes just as it would have taken the value itself. */
  private static String literal(Field field, byte @Nullable [] cell, String type)
      throws SQLException {
    String literal = Cells.literal(field, cell);
    boolean number = NUMBERS.matcher(type).matches();
    MysqlType source = field.getMysqlType();
    if (cell == null) {
      return literal;
    } else if (number && (field.getFlags() & ENUM_OR_SET) != 0) {
      throw Errors.refused(
          "An ENUM or SET cannot be carried between shards into a number. Add 0 to it, to make it one.");
    } else if (number && source == MysqlType.DATE) {
      // MySQL gives a DATE column's number a time of day, and a computed date's none.
      throw Errors.refused(
          "A DATE cannot be carried between shards into a number. Add 0 to it, to make it one.");
    } else if (Cells.isTemporal(field)
        && (number
            || (source == MysqlType.TIME
                ? type.matches("date.*|timestamp")
                : type.equals("time")))) {
      String cast =
          source == MysqlType.DATE ? "DATE" : source == MysqlType.TIME ? "TIME(6)" : "DATETIME(6)";
      return "CAST(" + literal + " AS " + cast + ")";
    } else if (field.getMysqlTypeId() == MysqlType.FIELD_TYPE_BIT && !number) {
      return Literals.bytes(cell);
    }
    // Beside a number, bare hexadecimal is one, where the bytes would be read as digits.
    return number && literal.startsWith("x'") ? "_binary " + literal : literal;
  }

  private static ServerRows read(Execution execution, Text query, long most) throws SQLException {
    Execution step = execution.stepForWrite(query);
    if (step.plan.action() instanceof Read read && read.locks() && step.locksSources()) {
      // It is sent as it is, and its own locking clause covers only one SELECT.
      step = execution.stepForWrite(execution.shards.sharingLocks(query));
    }
    step.request.options().maxRows = most + 1;
    try (Results results =
        step.effects().programsWrite() ? step.run() : execution.written().uncounted(step::run)) {
      return new ServerRows(Objects.requireNonNull(results.next().rows()));
    }
  }

  private static Transfer transfer(Field field) {
    if (field.getMysqlTypeId() == MysqlType.FIELD_TYPE_JSON) {
      return Transfer.DOCUMENT;
    }
    return Cells.isFloat(field) ? Transfer.APPROXIMATE : Transfer.PLAIN;
  }

  /** The query again, for columns of which the server prints less than it would store. */
  private static Text exactly(Text query, Field[] fields) {
    String names =
        IntStream.range(0, fields.length).mapToObj(i -> "c" + i).collect(Collectors.joining(", "));
    String exact =
        IntStream.range(0, fields.length)
            .mapToObj(i -> transfer(fields[i]).select("c" + i))
            .collect(Collectors.joining(", "));
    return new Text(
        "WITH _averti_rows ("
            + names
            + ") AS ("
            + query.sql()
            + "\n) SELECT "
            + exact
            + " FROM _averti_rows",
        query.parameters());
  }

  /**
   * What is only a warning in a query, such as a division by zero, is an error in a strict write.
   */
  private static void refuseWarnings(Execution execution, List<Condition> conditions)
      throws SQLException {
    boolean strict = isStrict(execution);
    for (Condition condition : conditions) {
      if (strict && List.of(1265, 1292, 1365, 1411).contains(condition.code())) {
        throw condition.code() == 1292 || condition.code() == 1365
            ? new MysqlDataTruncation(condition.message(), 0, true, false, 0, 0, condition.code())
            : new SQLException(
                condition.message(),
                condition.code() == 1265 ? "01000" : "HY000",
                condition.code());
      }
    }
  }

  /** Whether the server fails a write that has a bad value, rather than adjust it. */
  static boolean isStrict(Execution execution) throws SQLException {
    return execution.executor.sqlMode().contains("STRICT_")
        && !execution.sql().has(1, "IGNORE")
        && !execution.sql().has(2, "IGNORE");
  }
}
