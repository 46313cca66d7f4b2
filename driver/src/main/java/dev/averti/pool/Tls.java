package dev.averti.pool;

import com.mysql.cj.conf.DefaultPropertySet;
import com.mysql.cj.conf.PropertyDefinitions.SslMode;
import com.mysql.cj.conf.PropertyKey;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** A map may ask for stronger TLS than the application does, and never for weaker. */
final class Tls {
  private static final List<String> MODE_PROPERTIES =
      List.of("sslMode", "useSSL", "requireSSL", "verifyServerCertificate");

  private static final List<SslMode> WEAKEST_FIRST =
      List.of(
          SslMode.DISABLED,
          SslMode.PREFERRED,
          SslMode.REQUIRED,
          SslMode.VERIFY_CA,
          SslMode.VERIFY_IDENTITY);

  /** Any other choice could rule out the best that both ends have. */
  private static final Map<String, String> ONLY_TLS_1_3 =
      Map.of("tlsVersions", "TLSv1\\.3", "tlsCiphersuites", "(TLS_(AES|CHACHA20)_\\w+,?)++");

  private Tls() {}

  /** The properties of a shard's URL, overridden by the application's. */
  static Map<String, String> merge(Map<String, String> map, Map<String, String> application) {
    Map<String, String> merged = new HashMap<>(map);
    // It gives the password to whoever answers on a link without TLS.
    merged.remove("allowPublicKeyRetrieval");
    ONLY_TLS_1_3.forEach(
        (name, strong) ->
            merged.computeIfPresent(name, (key, value) -> value.matches(strong) ? value : null));
    merged.putAll(application);
    if (!Collections.disjoint(map.keySet(), MODE_PROPERTIES)) {
      List<SslMode> modes = List.of(mode(merged), mode(application));
      merged.put(
          "sslMode", Collections.max(modes, Comparator.comparing(WEAKEST_FIRST::indexOf)).name());
    }
    return merged;
  }

  /** Connector/J knows what its older properties come to. */
  private static SslMode mode(Map<String, String> given) {
    Properties properties = new Properties();
    properties.putAll(given);
    DefaultPropertySet set = new DefaultPropertySet();
    set.initializeProperties(properties);
    return set.<SslMode>getEnumProperty(PropertyKey.sslMode).getValue();
  }
}
