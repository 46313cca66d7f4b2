package dev.averti.it.kit;

import com.mysql.cj.MysqlConnection;
import com.mysql.cj.Query;
import com.mysql.cj.interceptors.QueryInterceptor;
import com.mysql.cj.log.Log;
import com.mysql.cj.protocol.Resultset;
import com.mysql.cj.protocol.ServerSession;
import java.util.Properties;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An interceptor that does nothing, to extend. Connector/J makes one for each connection. */
@SuppressWarnings("TypeParameterUnusedInFormals")
public abstract class Bystander implements QueryInterceptor {
  /** The URL parameter that puts one on every connection. */
  public static String parameter(Class<? extends Bystander> kind) {
    return "&queryInterceptors=" + kind.getName();
  }

  @Override
  public QueryInterceptor init(MysqlConnection connection, Properties properties, Log log) {
    return this;
  }

  @Override
  public boolean executeTopLevelOnly() {
    return false;
  }

  @Override
  public <T extends Resultset> @Nullable T preProcess(Supplier<String> sql, Query query) {
    return null;
  }

  @Override
  public <T extends Resultset> @Nullable T postProcess(
      Supplier<String> sql, Query query, T result, ServerSession session) {
    return null;
  }

  @Override
  public void destroy() {}
}
