package dev.averti.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/** Implements the wide JDBC interfaces that are not on the hot path, in a few lines each. */
final class Proxies {
  /** Answers one call. */
  interface Handler {
    @Nullable Object call(Method method, @Nullable Object @Nullable [] arguments)
        throws SQLException;
  }

  private Proxies() {}

  static <T extends Wrapper> T of(Class<T> type, Handler handler) {
    InvocationHandler calls =
        (proxy, method, arguments) ->
            switch (method.getName()) {
              case "equals" -> proxy == arguments[0];
              case "hashCode" -> System.identityHashCode(proxy);
              case "toString" -> "Averti " + type.getSimpleName();
              case "isWrapperFor" -> ((Class<?>) arguments[0]).isInstance(proxy);
              case "unwrap" -> Wrapping.unwrap(proxy, (Class<?>) arguments[0]);
              default -> handler.call(method, arguments);
            };
    return type.cast(
        Proxy.newProxyInstance(Proxies.class.getClassLoader(), new Class<?>[] {type}, calls));
  }

  /** Makes a call on an object, and throws what it throws. */
  static @Nullable Object forward(
      Object target, Method method, @Nullable Object @Nullable [] arguments) throws SQLException {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof RuntimeException unchecked) {
        throw unchecked;
      }
      throw e.getCause() instanceof SQLException checked ? checked : new SQLException(e.getCause());
    } catch (IllegalAccessException e) {
      throw new LinkageError("JDBC's methods are all public", e);
    }
  }
}
