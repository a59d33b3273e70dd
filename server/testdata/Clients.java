import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import org.apache.curator.framework.*;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.framework.recipes.cache.*;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.*;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.*;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.*;

/**
 * Uses a server through Apache's Java client and Curator. The arguments are its plain and its
 * TLS address. Each scenario prints "ok NAME"; the line "restart" asks for the server to be killed
 * and started again.
 */
public class Clients {
    static String address;

    interface Scenario {
        void run(CuratorFramework a, CuratorFramework b) throws Exception;
    }

    public static void main(String[] args) {
        address = args[0];
        run("nodes", Clients::nodes);
        run("transactions", Clients::transactions);
        run("watches", Clients::watches);
        run("caches", Clients::caches);
        run("locks", Clients::locks);
        run("leader latch", Clients::leaderLatch);
        run("identities", (a, b) -> identities(args[1]));
        run("reconnect", Clients::reconnect);
        System.exit(0);
    }

    static void run(String name, Scenario scenario) {
        try (CuratorFramework a = connect(); CuratorFramework b = connect()) {
            scenario.run(a, b);
            System.out.println("ok " + name);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    static CuratorFramework connect() throws Exception {
        CuratorFramework client = CuratorFrameworkFactory.newClient(address, 40000, 40000, new RetryForever(50));
        client.start();
        client.blockUntilConnected();
        return client;
    }

    static void same(Object got, Object want) {
        if (!Objects.equals(got, want)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }

    static void await(Callable<Object> get, Object want) throws Exception {
        for (int i = 0; i < 6000 && !Objects.equals(get.call(), want); i++) {
            Thread.sleep(10);
        }
        same(get.call(), want);
    }

    static void fails(KeeperException.Code code, Callable<Object> action) throws Exception {
        try {
            throw new AssertionError("got " + action.call() + ", want " + code);
        } catch (KeeperException e) {
            same(e.code(), code);
        }
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static String text(byte[] data) {
        return new String(data, StandardCharsets.UTF_8);
    }

    static void nodes(CuratorFramework a, CuratorFramework b) throws Exception {
        ZooKeeper zk = a.getZookeeperClient().getZooKeeper();
        Stat stat = new Stat();
        a.create().storingStatIn(stat).creatingParentContainersIfNeeded().withMode(CreateMode.EPHEMERAL).forPath("/box/in/e", bytes("abc"));
        same(stat.getEphemeralOwner(), zk.getSessionId());
        same(zk.getEphemerals("/box"), List.of("/box/in/e"));
        same(zk.getAllChildrenNumber("/box"), 2);
        same(a.getConfig().forEnsemble().length, 0);
        a.create().withTtl(1).withMode(CreateMode.PERSISTENT_WITH_TTL).forPath("/box/in/brief");
        a.delete().forPath("/box/in/e");
        await(() -> b.checkExists().forPath("/box"), null);
    }

    static void transactions(CuratorFramework a, CuratorFramework b) throws Exception {
        a.transaction().forOperations(
            a.transactionOp().create().forPath("/txn", bytes("1")),
            a.transactionOp().create().withMode(CreateMode.CONTAINER).forPath("/txn/box"),
            a.transactionOp().setData().withVersion(0).forPath("/txn", bytes("2")));
        fails(KeeperException.Code.BADVERSION, () -> a.transaction().forOperations(
            a.transactionOp().delete().forPath("/txn/box"),
            a.transactionOp().check().withVersion(0).forPath("/txn")));
        List<OpResult> read = b.getZookeeperClient().getZooKeeper().multi(
            List.of(Op.getData("/txn"), Op.getData("/absent"), Op.getChildren("/txn")));
        same(text(((OpResult.GetDataResult) read.get(0)).getData()), "2");
        same(((OpResult.ErrorResult) read.get(1)).getErr(), KeeperException.Code.NONODE.intValue());
        same(((OpResult.GetChildrenResult) read.get(2)).getChildren(), List.of("box"));
    }

    static void watches(CuratorFramework a, CuratorFramework b) throws Exception {
        ZooKeeper zk = a.getZookeeperClient().getZooKeeper();
        List<String> seen = new CopyOnWriteArrayList<>();
        Watcher watcher = event -> seen.add(event.getType() + " " + event.getPath());
        zk.exists("/unwatched", watcher);
        zk.removeWatches("/unwatched", watcher, Watcher.WatcherType.Data, false);
        zk.addWatch("/w", watcher, AddWatchMode.PERSISTENT);
        b.create().forPath("/unwatched");
        b.create().creatingParentsIfNeeded().forPath("/w/child");
        b.setData().forPath("/w", bytes("x"));
        await(() -> seen, List.of("DataWatchRemoved /unwatched", "NodeCreated /w", "NodeChildrenChanged /w", "NodeDataChanged /w"));
    }

    @SuppressWarnings("deprecation") // TreeCache is still widely used
    static void caches(CuratorFramework a, CuratorFramework b) throws Exception {
        try (CuratorCache cache = CuratorCache.build(a, "/cache"); TreeCache tree = new TreeCache(a, "/cache")) {
            cache.start();
            tree.start();
            for (int i = 0; i < 30; i++) {
                b.create().creatingParentsIfNeeded().forPath("/cache/" + i % 3 + "/" + i);
            }
            b.delete().deletingChildrenIfNeeded().forPath("/cache/0");
            b.setData().forPath("/cache/1/1", bytes("last"));
            await(() -> cache.get("/cache/1/1").map(node -> text(node.getData())).orElse(""), "last");
            await(cache::size, 23);
            await(() -> Optional.ofNullable(tree.getCurrentChildren("/cache/2")).map(Map::size).orElse(0), 10);
            await(() -> tree.getCurrentChildren("/cache").keySet(), Set.of("1", "2"));
        }
    }

    static void locks(CuratorFramework a, CuratorFramework b) throws Exception {
        a.create().forPath("/count", bytes("0"));
        List<Callable<Object>> workers = new ArrayList<>();
        for (CuratorFramework client : List.of(a, b, a, b)) {
            workers.add(() -> {
                InterProcessMutex mutex = new InterProcessMutex(client, "/lock");
                for (int i = 0; i < 10; i++) {
                    mutex.acquire();
                    int count = Integer.parseInt(text(client.getData().forPath("/count")));
                    client.setData().forPath("/count", bytes(String.valueOf(count + 1)));
                    mutex.release();
                    new DistributedAtomicLong(client, "/atomic", new RetryForever(1)).increment();
                }
                return null;
            });
        }
        for (Future<Object> worker : Executors.newCachedThreadPool().invokeAll(workers)) {
            worker.get();
        }
        same(text(a.getData().forPath("/count")), "40");
        same(new DistributedAtomicLong(a, "/atomic", new RetryForever(1)).get().postValue(), 40L);

        new InterProcessReadWriteLock(a, "/rw").readLock().acquire();
        same(new InterProcessReadWriteLock(b, "/rw").writeLock().acquire(10, TimeUnit.MILLISECONDS), false);
        new InterProcessReadWriteLock(b, "/rw").readLock().acquire();
    }

    static void leaderLatch(CuratorFramework a, CuratorFramework b) throws Exception {
        LeaderLatch first = new LeaderLatch(a, "/latch", "first"), second = new LeaderLatch(b, "/latch", "second");
        first.start();
        first.await();
        second.start();
        await(() -> second.getParticipants().size(), 2);
        same(second.hasLeadership(), false);
        a.close();
        second.await();
        same(second.getLeader().getId(), "second");
    }

    static void identities(String secureAddress) throws Exception {
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty("zookeeper.client.secure", "true");
        config.setProperty("zookeeper.clientCnxnSocket", "org.apache.zookeeper.ClientCnxnSocketNetty");
        ZooKeeper zk = new ZooKeeper(secureAddress, 40000, event -> {}, config);
        zk.addAuthInfo("digest", bytes("bob:secret"));
        zk.create("/private", null, ZooDefs.Ids.CREATOR_ALL_ACL, CreateMode.PERSISTENT);
        Set<String> identities = new TreeSet<>();
        zk.whoAmI().forEach(info -> identities.add(info.getAuthScheme() + ":" + info.getUser()));
        same(identities, Set.of("digest:bob", "ip:127.0.0.1", "sasl:ann", "x509:CN=app"));
        same(zk.getACL("/private", null).size(), 3);
        zk.close();
    }

    static Watcher onDataChange(CountDownLatch latch) {
        return event -> {
            if (event.getType() == Watcher.Event.EventType.NodeDataChanged) {
                latch.countDown();
            }
        };
    }

    static void reconnect(CuratorFramework a, CuratorFramework b) throws Exception {
        long session = a.getZookeeperClient().getZooKeeper().getSessionId();
        a.create().withMode(CreateMode.EPHEMERAL).forPath("/alive");
        CountDownLatch back = new CountDownLatch(1), changed = new CountDownLatch(2);
        a.getConnectionStateListenable().addListener((client, state) -> {
            if (state == ConnectionState.RECONNECTED) {
                back.countDown();
            }
        });
        a.getData().usingWatcher(onDataChange(changed)).forPath("/alive");
        a.watchers().add().withMode(AddWatchMode.PERSISTENT_RECURSIVE).usingWatcher(onDataChange(changed)).forPath("/");
        System.out.println("restart");
        back.await();
        same(a.checkExists().forPath("/alive").getEphemeralOwner(), session);
        b.setData().forPath("/alive", bytes("again"));
        changed.await();
        same(a.getZookeeperClient().getZooKeeper().getSessionId(), session);
    }
}
