import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * A service that takes part with no agent. It prints what a real one would do to its database.
 *
 * <pre>
 * java PlainService.java BROKERS TOPIC SERVICE ENTITY          subscribes to that entity
 * java PlainService.java BROKERS TOPIC SERVICE ENTITY ID...    announces those deletions
 * </pre>
 */
public final class PlainService {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final String brokers;
  private final String topic;
  private final String service;
  private final String entityType;
  private final KafkaProducer<String, String> producer;
  private long sequence;

  private PlainService(String brokers, String topic, String service, String entityType) {
    this.brokers = brokers;
    this.topic = topic;
    this.service = service;
    this.entityType = entityType;
    Map<String, Object> settings = Map.of("bootstrap.servers", brokers);
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  /** See above. */
  public static void main(String[] words) throws Exception {
    PlainService self = new PlainService(words[0], words[1], words[2], words[3]);
    if (words.length == 4) {
      self.subscribe();
    }
    for (String id : List.of(words).subList(4, words.length)) {
      self.send(self.event("EntityDeleted").put("entityType", words[3]).put("entityId", id));
    }
    self.producer.close();
  }

  private void subscribe() throws Exception {
    ObjectNode announcement = event("SubscriberAnnounced");
    announcement.putArray("entityTypes").add(entityType);
    send(announcement);
    System.out.println("announced");
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", brokers,
            "group.id", service,
            "auto.offset.reset", "earliest",
            "enable.auto.commit", false);
    StringDeserializer text = new StringDeserializer();
    try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(settings, text, text)) {
      consumer.subscribe(List.of(topic));
      while (true) {
        for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
          JsonNode event = JSON.readTree(record.value());
          if (event.path("entityType").asText().equals(entityType)) {
            hear(event, record.partition());
          }
        }
        consumer.commitSync();
      }
    }
  }

  // Each step must be safe to repeat, and must commit before its answer is sent.
  private void hear(JsonNode event, int partition) throws Exception {
    String id = event.get("entityId").asText();
    switch (event.get("eventType").asText()) {
      case "EntityDeleted":
        System.out.println("hide " + id + ", from partition " + partition);
        int used = send(answer("EntityDeleteConfirmed", event));
        System.out.println("confirmed " + id + ", to partition " + used);
        break;
      case "EntityPurgeProposed":
        send(answer("EntityDeleteConfirmed", event).put("final", true));
        break;
      case "EntityRestored":
        System.out.println("show " + id);
        break;
      case "EntityHardDeleteRequested":
        System.out.println("purge " + id);
        ObjectNode purged = answer("EntityPurged", event);
        purged.putObject("tables").putObject("profiles").put("deleted", 1);
        send(purged);
        break;
      default:
        break;
    }
  }

  private ObjectNode event(String type) {
    ObjectNode event = JSON.createObjectNode();
    event.put("eventId", UUID.randomUUID().toString());
    event.put("eventType", type);
    event.put("occurredAt", Instant.now().toString());
    event.putObject("metadata").put("sourceService", service);
    return event;
  }

  // By the clock, so that the numbers still rise after a restart.
  private ObjectNode answer(String type, JsonNode to) {
    sequence = Math.max(sequence + 1, System.currentTimeMillis());
    return event(type)
        .put("entityType", entityType)
        .put("entityId", to.get("entityId").asText())
        .put("deleteEventId", to.path("deleteEventId").asText(to.get("eventId").asText()))
        .put("sequence", sequence);
  }

  private int send(ObjectNode event) throws Exception {
    String key = entityType + ":" + event.path("entityId").asText();
    return producer.send(new ProducerRecord<>(topic, key, event.toString())).get().partition();
  }
}
