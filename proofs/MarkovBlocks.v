(** Streams made of blocks: what a window head, an MLP step and the matching head do to them. *)

From Twoheads Require Export MarkovCosine.

Lemma put_in first size v r : (r < size)%nat -> put first size v (first + r)%nat = v r.
Proof. intros. unfold put. cases. f_equal. lia. Qed.
Lemma put_out first size v c : (c < first \/ first + size <= c)%nat -> put first size v c = 0.
Proof. intros. unfold put. now cases. Qed.
Lemma e_on i c : c = i -> e i c = 1.
Proof. intros. unfold e. now cases. Qed.
Lemma e_off i c : c <> i -> e i c = 0.
Proof. intros. unfold e. now cases. Qed.

(** Work out one coordinate of a sum of blocks. *)
Ltac entry :=
  read; rewrite ?read_e by lia; unfold with_constant, add, scale; cbn [Nat.add];
  repeat match goal with
  | |- context [put ?f ?n ?v (?f + ?r)%nat] => rewrite (put_in f n v r) by lia
  | |- context [put ?f ?n ?v ?c] => rewrite (put_out f n v c) by lia
  | |- context [e ?i ?c] => first [rewrite (e_off i c) by lia | rewrite (e_on i c) by lia]
  end.

Lemma sum_put d first size v : (first + size <= d)%nat -> sum d (put first size v) = sum size v.
Proof.
  intros. rewrite (sum_prefix (first + size)), sum_split, sum_zero, Rplus_0_l by (auto; intros; apply put_out; lia).
  apply sum_ext; intros. now apply put_in.
Qed.

Lemma read_block d first size row c h : dot d (block first size row c) h = put first size (fun r => dot d (row r) h) c.
Proof. unfold block, put. destruct (_ && _); [easy|apply read_zero]. Qed.

Lemma write_step z d (with_relu : bool) first size row b h : (first + size <= d)%nat ->
  (forall r, (r < size)%nat -> (if with_relu then Rmax 0 else fun y => y) (dot d (row r) h + b) = z r) ->
  run_step d h (write with_relu first size row b) = h ⊕ put first size (normed size z).
Proof.
  intros Fits Z. unfold run_step. cbn [write relu norm weight bias]. f_equal.
  replace (if with_relu then _ else _) with (put first size z).
  - replace (dot d _ _) with (dot size z z); [extensionality c; unfold put, normed; destruct (_ && _); lra|].
    unfold dot. rewrite <- (sum_put d first) by easy. apply sum_ext; intros. unfold put. destruct (_ && _); ring.
  - extensionality c. destruct with_relu; unfold add, times; rewrite read_block; unfold put; cases;
      rewrite <- ?Z by lia; auto; rewrite ?Rmax_left; lra.
Qed.

Lemma copy_head d size one newest k first r gain flag target x h n :
  0 < r -> (1 <= k)%nat -> (size <= one < d)%nat -> newest = 1%nat \/ newest = 0%nat /\ flag = 0 ->
  (forall i, h i one = 1 /\ forall c, (c < size)%nat -> h i c = e (x i) c) ->
  attend d (copy size one newest k first r gain flag target) h n
  = put target size (gain ⊙ win r k x (n - newest)) ⊕ (indicator (k <=? n) * (flag * r ^ (k - 1) / mass r k)) ⊙ e (one + 1).
Proof.
  intros Ratio Order Fits Kind H. extensionality c. unfold copy.
  rewrite (attend_avg r k Ratio Order) with (t := fun _ => 1); try lia; [|apply H|intros; rewrite read_zero; apply exp_0].
  rewrite (avg_const r k Ratio Order _ 1 (fun _ => 1)) by easy.
  rewrite (avg_linear r k Ratio Order _ _ (put target size (fun _ => gain) c) (fun i => e (x i) (c - target)%nat)
             (flag * e (one + 1) c) (fun i => e k (n - i)%nat)).
  2: { intros i _. rewrite read_block. unfold put, scale at 2. cases; read; rewrite ?read_e, ?(proj2 (H i)) by lia; ring. }
  assert (F : flag * avg r k (n - newest) (fun i => e k (n - i)%nat) = flag * (indicator (k <=? n) * (r ^ (k - 1) / mass r k))).
  { destruct Kind as [->|[_ ->]]; [f_equal|ring]. cases.
    - rewrite avg_full, (sum_single k (k - 1)), e_on by (auto; try lia; intros; rewrite e_off by lia; ring). lra.
    - rewrite Rmult_0_l. apply avg_const; auto. intros. apply e_off. lia. }
  apply (f_equal (Rmult (e (one + 1) c))) in F. unfold add, scale, put, win. destruct (_ && _); lra.
Qed.

Lemma induct_score d size keys one Q kappa a V h n i : (keys + size <= one)%nat -> (one + 1 < d)%nat ->
  score d (induct size keys one Q kappa a V) h n i
  = kappa * dot size (fun c => dot d (Q c) (h n)) (fun c => h i (keys + c)%nat) + a * h n one * (h i (one + 1)%nat - h i one).
Proof.
  intros Keys One. unfold dot at 1. rewrite <- sum_scale, <- (sum_put d keys), <- (dot_basis d (fun _ => a * _ * _) one) by lia.
  unfold score, dot at 1 3. rewrite <- sum_plus. apply sum_ext; intros c C. unfold add at 1, times.
  cbn [induct last_head query key key_positions]. read. rewrite !read_block. rewrite !read_e by lia.
  unfold put, zero. change (e one c) with (indicator (c =? one)). cases; subst; read; rewrite ?read_e by lia; ring.
Qed.

(** The stream is ready for the matching head: it holds the keys, and the forms Q read the query. *)
Definition ready (d size keys one output k : nat) (Q : nat -> vector) (x : sequence) (asked held h : stream) :=
  forall i, h i one = 1 /\ h i (one + 1)%nat = indicator (k <=? i) /\ forall c, (c < size)%nat ->
    h i c = e (x i) c /\ h i (output + c)%nat = 0 /\ h i (keys + c)%nat = held i c /\
    ((k <= i)%nat -> dot d (Q c) (h i) = asked i c).

Lemma ready_score d size keys one output k Q x asked held h kappa a V n i :
  (keys + size <= one)%nat -> (one + 1 < d)%nat -> ready d size keys one output k Q x asked held h -> (k <= n)%nat ->
  score d (induct size keys one Q kappa a V) h n i = kappa * dot size (asked n) (held i) + a * (indicator (k <=? i) - 1).
Proof.
  intros Keys One Ready Full. rewrite induct_score by easy.
  destruct (Ready n) as (-> & _ & N), (Ready i) as (-> & -> & I). rewrite Rmult_1_r. do 2 f_equal.
  apply dot_ext; intros c C. f_equal; [now apply N|now apply I].
Qed.

(** A match leads each full window by g, and no short one gains more than 2 - g on it. *)
Definition leads (size k : nat) (g : R) (x : sequence) (asked held : stream) :=
  forall n, (k <= n)%nat -> exists top, forall i, (i <= n)%nat -> let p := dot size (asked n) (held i) in
    if is_match k x n i then p = top else p + 2 * (indicator (k <=? i) - 1) <= top - g.

Lemma induct_kgram (asked held : sequence -> stream) g d size keys one output k front Q kappa N delta :
  (keys + size <= one)%nat -> (output + size <= one)%nat -> (one + 1 < d)%nat -> 0 < delta -> 0 < g ->
  kappa * g = ln (INR N / delta) ->
  (forall x, over size x -> leads size k g x (asked x) (held x)) ->
  (forall x, over size x -> ready d size keys one output k Q x (asked x) (held x)
                              (fold_left (run_layer d) front (fun i => with_constant one (x i)))) ->
  computes_kgram (frame size d output false (with_constant one) front
                    (induct size keys one Q kappa (2 * kappa) (block output size e))) k N delta.
Proof.
  intros Keys Output One D G Kappa Leads Ready x n s Over Long Symbol Match. cbn in Over, Symbol.
  destruct (a_match _ _ _ _ Match Long) as (_ & Full & _). specialize (Ready x Over).
  destruct (Leads x Over n Full) as [top Top]. set (h := fold_left _ _ _) in Ready.
  replace (predict _ x n s) with (mix (0 + n + 1)
    (score d (induct size keys one Q kappa (2 * kappa) (block output size e)) h n) (fun i => indicator (x i =? s))).
  - apply (tied_matches k 0 n N s x _ _ (kappa * top)); auto using indicator_range.
    rewrite <- Kappa. intros Pos i I. specialize (Top i I). assert (K : 0 <= kappa) by (clear - Pos G; nra).
    rewrite Nat.sub_0_r, (ready_score _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ Keys One Ready Full). cbn [Nat.leb andb].
    cbv zeta in Top. destruct is_match eqn:E; [apply is_match_spec in E; rewrite Top; cases; ring|].
    apply (Rmult_le_compat_l _ _ _ K) in Top. lra.
  - symmetry. apply (predict_frame size d output false); [lia|now apply Ready| |intros; apply indicator_range].
    intros i. rewrite block_in, read_e, (Nat.eqb_sym (x i)) by lia. now apply Ready.
Qed.
